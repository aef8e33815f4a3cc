"""One window through Wan-Animate."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import node_helpers
import torch
from comfy.patcher_extension import WrappersMP

from ..geometry import Array
from ..progress import Progress
from ..video.inputs import ModelInputs
from ..video.recipe import Recipe
from ..video.rope import AppendKeyframes
from . import kinds, sampling
from .identity import identity_of, unknown_origin

WRAPPER_KEY = "boomvvt.keyframes"


@dataclass(frozen=True)
class VideoModels:
    model: Any  # None for the encoders alone
    text_encoder: Any
    vae: Any
    clip_vision: Any
    origin: Any = field(default_factory=unknown_origin)

    def __post_init__(self) -> None:
        if self.model is not None:
            kinds.check_model(kinds.VIDEO, self.model)
        kinds.check_encoders(kinds.VIDEO, self.text_encoder, self.vae)
        kinds.check_clip_vision(self.clip_vision)

    def encode_text(self, prompt: str) -> Any:
        return self.text_encoder.encode_from_tokens_scheduled(self.text_encoder.tokenize(prompt))

    def with_reference(self, text: Any, reference: Array) -> Any:
        """Never leave this out: the text would go through the image projections."""
        return node_helpers.conditioning_set_values(text, {"clip_vision_output": self.see(reference)})

    def see(self, reference: Array) -> Any:
        return self.clip_vision.encode_image(sampling.to_tensor(reference[None]), crop=False)

    @cached_property
    def identity(self) -> str:
        return identity_of(self.origin, self.model, self.text_encoder, self.vae)

    def encode(self, pictures: Array) -> torch.Tensor:
        return sampling.encode(self.vae, pictures)

    def decode(self, latents: torch.Tensor) -> Array:
        return sampling.decode(self.vae, latents)

    def sample(
        self, prompt: Any, inputs: ModelInputs, recipe: Recipe, seed: int, stage: str, progress: Progress
    ) -> torch.Tensor:
        """The video's latents, without the reference slot."""
        positive = node_helpers.conditioning_set_values(prompt, conditions_of(inputs))
        model = append_keyframes(sampling.with_shift(self.model, recipe), inputs, seed)
        # At a CFG of 1 the negative is never evaluated.
        return sampling.sample(model, positive, [], inputs.conditioning, recipe, seed, stage, progress)[:, :, 1:]


def conditions_of(inputs: ModelInputs) -> dict[str, Any]:
    return {
        "concat_latent_image": inputs.conditioning,
        "concat_mask": inputs.generate,
        "pose_video_latent": inputs.pose,
        "face_video_pixels": inputs.faces,
    }


def append_keyframes(model: Any, inputs: ModelInputs, seed: int) -> Any:
    if inputs.appended is None:
        return model
    latents = model.model.process_latent_in(inputs.appended.float())
    generator = torch.Generator().manual_seed((seed + 2**31) % 2**64)  # not the video's own noise again
    noise = torch.randn(latents.shape, generator=generator) if inputs.noised else None

    def reserve_memory(prepare: Any, patcher: Any, shape: Any, *rest: Any, **named: Any) -> Any:
        """Core's estimate does not count the appended slots."""
        return prepare(patcher, (*shape[:2], len(inputs.times), *shape[3:]), *rest, **named)

    patched = model.clone()
    patched.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, WRAPPER_KEY, AppendKeyframes(latents, inputs.times, noise))
    patched.add_wrapper_with_key(WrappersMP.PREPARE_SAMPLING, WRAPPER_KEY, reserve_memory)
    return patched
