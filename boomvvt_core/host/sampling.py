"""What the image model and the video model share: pixels in and out of ComfyUI, and a run of its sampler."""

import copy
import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import comfy.model_sampling
import comfy.sample
import cv2
import numpy as np
import torch
from comfy.patcher_extension import WrappersMP
from comfy.samplers import calculate_sigmas
from torch import Tensor

from ..errors import UserError
from ..geometry import Array
from ..progress import OnStep, silent
from .sampler_settings import BLACK_CAUSES, SamplerSettings

WRAPPER_KEY = "boomvvt"
LEVELS = np.arange(256, dtype=np.float32) / 255
PREVIEWS: ContextVar[Callable[[Any], None] | None] = ContextVar("previews", default=None)  # takes a PIL image a step


class _FlowSampling(comfy.model_sampling.ModelSamplingDiscreteFlow, comfy.model_sampling.CONST):
    """What core's ModelSamplingSD3 and ModelSamplingAuraFlow nodes install."""


def to_tensor(pictures: Array) -> torch.Tensor:
    floats = np.empty(pictures.shape, np.float32)  # NumPy asks for huge pages, which OpenCV and torch do not
    rows = -1, pictures.shape[-2] * pictures.shape[-1]
    cv2.LUT(pictures.reshape(rows), LEVELS, floats.reshape(rows))
    return torch.from_numpy(floats)


def to_pictures(images: torch.Tensor) -> Array:
    """[..., H, W, 3] in 0..1. Plane by plane, as the VAE lays them out, so that no second copy is made as floats."""
    pictures = np.empty(images.shape, np.uint8)
    for index in np.ndindex(images.shape[:-3]):
        planes = images[index].float().movedim(-1, 0).numpy(force=True)
        cv2.merge([cv2.addWeighted(plane, 255, plane, 0, 0, dtype=cv2.CV_8U) for plane in planes], pictures[index])
    return pictures


def encode(vae: Any, pictures: Array) -> torch.Tensor:
    """[T, H, W, 3] to [1, C, L, h, w], or by a picture's VAE to [T, C, h, w]."""

    def on_the_card(levels: Tensor) -> Tensor:
        return vae.process_input(levels.to(vae.device) / 255)

    if any(hasattr(type(vae), name) for name in vars(vae)):  # a method that a node has patched would miss the copy
        return vae.encode(to_tensor(pictures))
    # Core would go over a window's floats three times on the CPU, while the card waits.
    taking_levels = copy.copy(vae)
    taking_levels.process_input = on_the_card
    return taking_levels.encode(torch.from_numpy(np.require(pictures, requirements=["C", "W"])))


def decode(vae: Any, latents: torch.Tensor) -> Array:
    """[T, H, W, 3]."""
    images = vae.decode(latents).flatten(0, -4)
    if not all(extreme.isfinite() for extreme in (images.amin(), images.amax())):  # `aminmax` would copy them
        raise UserError(f"The model's output is not finite, so the picture would be black. {BLACK_CAUSES}")
    return to_pictures(images)


def sample(
    model: Any,
    positive: Any,
    negative: Any,
    like: torch.Tensor,
    settings: SamplerSettings,
    seed: int,
    on_step: OnStep = silent,
    *,
    sigmas: Tensor | None = None,
    low_noise_model: Any = None,
) -> torch.Tensor:
    """Denoise from pure noise, to latents shaped `like`. A `low_noise_model` takes the second half of the steps."""
    empty = torch.zeros(like.shape)
    seed %= 2**64
    show = PREVIEWS.get()

    def run(patched: Any, noise: Tensor, latents: Tensor, sigmas: Tensor | None, done: int = 0) -> Tensor:
        def after_step(step: int, denoised: Tensor, *_: Any) -> None:
            if show:
                show(_preview(model, denoised))
            on_step(done + step + 1, settings.steps)

        return comfy.sample.sample(
            patched,
            noise,
            settings.steps,
            settings.cfg,
            settings.sampler,
            settings.scheduler,
            positive,
            negative,
            latents,
            sigmas=sigmas,
            callback=after_step,
            disable_pbar=True,
            seed=seed,
        )

    on_step(0, settings.steps)
    first = _with_settings(model, settings)
    noise = comfy.sample.prepare_noise(empty, seed)
    if low_noise_model is None or settings.steps == 1:
        return run(first, noise, empty, sigmas)
    if sigmas is None:
        sigmas = calculate_sigmas(first.get_model_object("model_sampling"), settings.scheduler, settings.steps)
    half = math.ceil(settings.steps / 2)
    latents = run(first, noise, empty, sigmas[: half + 1])
    return run(_with_settings(low_noise_model, settings), empty, latents, sigmas[half:], half)


def with_room_for(model: Any, latents: int) -> Any:
    """A clone that is loaded as for a video of that many. Core's estimate counts only those that are denoised."""

    def reserve_memory(prepare: Any, patcher: Any, shape: Any, *rest: Any, **named: Any) -> Any:
        return prepare(patcher, (*shape[:2], latents, *shape[3:]), *rest, **named)

    patched = model.clone()
    patched.add_wrapper_with_key(WrappersMP.PREPARE_SAMPLING, WRAPPER_KEY, reserve_memory)
    return patched


def _preview(model: Any, denoised: Tensor) -> Any:
    """Of a video's middle, since its first latent may be the reference. Core's previews are off by default."""
    import latent_preview

    form = model.model.latent_format
    previewer = latent_preview.Latent2RGBPreviewer(
        form.latent_rgb_factors, form.latent_rgb_factors_bias, form.latent_rgb_factors_reshape
    )
    middle = denoised[:, :, denoised.shape[2] // 2 :] if denoised.ndim == 5 else denoised
    return previewer.decode_latent_to_preview(middle)


def _with_settings(model: Any, settings: SamplerSettings) -> Any:
    """A clone. A shift that a node upstream has set is left as it is."""
    patched = model.clone()
    if settings.shift and "model_sampling" not in model.object_patches:
        sampling = _FlowSampling(model.model.model_config)
        sampling.set_parameters(shift=settings.shift, multiplier=settings.timestep_scale)
        patched.add_object_patch("model_sampling", sampling)
    if not settings.cfg_norm:
        return patched
    from comfy_extras.nodes_cfg import CFGNorm  # it imports PyAV, which the benchmark does without

    return CFGNorm.execute(patched, strength=1.0)[0]


def denoiser(
    model: Any, like: Tensor, text: Tensor, conditions: dict[str, Any], wrappers: list[Any]
) -> Callable[[Tensor, Tensor], Tensor]:
    """From noisy latents and sigma to denoised ones, by the calls that the sampler makes. `model` is a BaseModel."""
    prepared = model.extra_conds(noise=like, device=like.device, cross_attn=text, **conditions)
    inputs = {name: condition.cond for name, condition in prepared.items()}
    return lambda noisy, sigma: model.apply_model(noisy, sigma, transformer_options=options_with(wrappers), **inputs)


def options_with(wrappers: list[Any]) -> dict[str, Any]:
    """For calling `apply_model` without the sampler."""
    return {"wrappers": {WrappersMP.APPLY_MODEL: {WRAPPER_KEY: wrappers}}}
