"""What the image model and the video model share: pixels in and out of ComfyUI, and a run of its sampler."""

from typing import Any

import comfy.model_sampling
import comfy.sample
import cv2
import numpy as np
import torch

from ..errors import Refusal
from ..geometry import Array
from ..progress import Progress
from ..video.recipe import Recipe

BLACK_CAUSES = (
    "The usual causes are Sage attention and fp16: start ComfyUI without --use-sage-attention, --force-fp16, "
    "--fp16-unet or --fast."
)


class _FlowSampling(comfy.model_sampling.ModelSamplingDiscreteFlow, comfy.model_sampling.CONST):
    """What core's ModelSamplingSD3 and ModelSamplingAuraFlow nodes install."""


def to_tensor(pictures: Array) -> torch.Tensor:
    return torch.from_numpy(np.divide(pictures, 255, dtype=np.float32))


def to_pictures(images: torch.Tensor) -> Array:
    """[..., H, W, 3] in 0..1. Plane by plane, as the VAE lays them out, so that no second copy is made as floats."""
    pictures = np.empty(images.shape, np.uint8)
    for index in np.ndindex(images.shape[:-3]):
        planes = images[index].float().movedim(-1, 0).numpy(force=True)
        cv2.merge([cv2.addWeighted(plane, 255, plane, 0, 0, dtype=cv2.CV_8U) for plane in planes], pictures[index])
    return pictures


def encode(vae: Any, pictures: Array) -> torch.Tensor:
    """[T, H, W, 3] to [1, 16, L, h, w]."""
    return vae.encode(to_tensor(pictures))


def decode(vae: Any, latents: torch.Tensor) -> Array:
    images = vae.decode(latents)[0]
    if not images.sum().isfinite():
        raise Refusal(f"The model's output is not finite, so the picture would be black. {BLACK_CAUSES}")
    return to_pictures(images)


def with_shift(model: Any, recipe: Recipe) -> Any:
    """A clone with the recipe's shift, unless a node upstream has set one."""
    shifted = model.clone()
    if "model_sampling" not in model.object_patches:
        sampling = _FlowSampling(model.model.model_config)
        sampling.set_parameters(shift=recipe.shift, multiplier=recipe.timestep_scale)
        shifted.add_object_patch("model_sampling", sampling)
    return shifted


def sample(
    model: Any,
    positive: Any,
    negative: Any,
    like: torch.Tensor,
    recipe: Recipe,
    seed: int,
    stage: str,
    progress: Progress,
) -> torch.Tensor:
    """Denoise from pure noise, to latents shaped `like`."""
    empty, seed = torch.zeros(like.shape), seed % 2**64
    progress(stage, 0, recipe.steps)
    return comfy.sample.sample(
        model,
        comfy.sample.prepare_noise(empty, seed),
        recipe.steps,
        recipe.cfg,
        recipe.sampler,
        recipe.scheduler,
        positive,
        negative,
        empty,
        callback=lambda step, *_: progress(stage, step + 1, recipe.steps),
        disable_pbar=True,
        seed=seed,
    )
