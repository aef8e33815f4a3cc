"""Wan-Animate's loaded networks, and one window through them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import node_helpers
import torch
from comfy.patcher_extension import WrappersMP

from ...errors import UserError
from ...geometry import Array
from ...host import sampling
from ...host.fast_blocks import BlockSpec
from ...host.identity import identity_of, unknown_origin
from ...host.model_spec import LARGEST_AREA, check_encoders, check_model
from ...host.sampler_settings import SamplerSettings
from ...host.sampling import WRAPPER_KEY
from ...progress import OnStep, silent
from ..tuned import Tunable
from .faces_once import FacesOnce
from .inputs import ModelInputs
from .rope import AppendKeyframes
from .sparse import SparseSteps
from .spec import CLIP_VISION, CLIP_VISION_SHAPE, VIDEO_PROMPT, WAN


@dataclass(frozen=True)
class WanComponents(Tunable):
    blocks = BlockSpec(WAN.name, ("blocks",), exact=("cross_attn.k", "cross_attn.v"))

    model: Any  # None for the encoders alone
    text_encoder: Any
    vae: Any
    clip_vision: Any
    origin: Any = field(default_factory=unknown_origin)

    def __post_init__(self) -> None:
        if self.model is not None:
            check_model(WAN, self.model)
        check_encoders(WAN, self.text_encoder, self.vae)
        if self.clip_vision is None:
            raise UserError(f"{WAN.name} needs `clip_vision`. Connect {CLIP_VISION.name} to it.")
        if self.clip_vision.config.get("hidden_size") != CLIP_VISION_SHAPE[1]:
            raise UserError(f"The CLIP vision model is not {WAN.name}'s. Load {CLIP_VISION.name}.")

    @property
    def largest_area(self) -> int | None:
        return self.model.get_attachment(LARGEST_AREA)

    @property
    def has_faces(self) -> bool:
        return hasattr(self.model.model.diffusion_model, "face_encoder")

    @cached_property
    def text(self) -> Any:
        return self.encode_text(VIDEO_PROMPT)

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
        self,
        prompt: Any,
        inputs: ModelInputs,
        settings: SamplerSettings,
        seed: int,
        on_step: OnStep = silent,
        faces_once: bool = True,
    ) -> torch.Tensor:
        return sample_window(for_window(self.model, inputs, seed, faces_once), prompt, inputs, settings, seed, on_step)


def sample_window(
    model: Any, prompt: Any, inputs: ModelInputs, settings: SamplerSettings, seed: int, on_step: OnStep = silent
) -> torch.Tensor:
    """The video's latents, without the reference slot."""
    positive = node_helpers.conditioning_set_values(prompt, conditions_of(inputs))
    negative: list[Any] = []  # at a CFG of 1 it is never evaluated
    return sampling.sample(model, positive, negative, inputs.conditioning, settings, seed, on_step)[:, :, 1:]


def conditions_of(inputs: ModelInputs) -> dict[str, Any]:
    return {
        "concat_latent_image": inputs.conditioning,
        "concat_mask": inputs.generate,
        "pose_video_latent": inputs.pose,
        "face_video_pixels": inputs.faces,
    }


def for_window(model: Any, inputs: ModelInputs, seed: int, faces_once: bool = True) -> Any:
    """A clone with this window's wrappers."""
    patched = sampling.with_room_for(model, len(inputs.times))
    for wrapper in wrappers_for(model.model, inputs, seed, faces_once and runs_as_written(model)):
        patched.add_wrapper_with_key(WrappersMP.APPLY_MODEL, WRAPPER_KEY, wrapper)
    return patched


def wrappers_for(base_model: Any, inputs: ModelInputs, seed: int, faces_once: bool) -> list[Any]:
    wrappers: list[Any] = []
    if inputs.wanted is not None:
        wrappers.append(SparseSteps(inputs.wanted, len(inputs.times) - len(inputs.wanted)))
    if inputs.faces is not None and faces_once:
        wrappers.append(FacesOnce(len(inputs.times)))
    if inputs.appended is not None:
        latents = base_model.process_latent_in(inputs.appended.float())
        generator = torch.Generator().manual_seed((seed + 2**31) % 2**64)  # not the video's own noise again
        noise = torch.randn(latents.shape, generator=generator) if inputs.noised else None
        wrappers.append(AppendKeyframes(latents, inputs.times, noise))
    return wrappers


def runs_as_written(model: Any) -> bool:
    """Whether each step is one call of core's own forward pass, on the whole window."""
    compiled = model.get_wrappers(WrappersMP.APPLY_MODEL, "torch.compile")  # it would replay an earlier call's patches
    replaced = "diffusion_model.forward_orig" in model.object_patches
    return not (compiled or replaced or "context_handler" in model.model_options)
