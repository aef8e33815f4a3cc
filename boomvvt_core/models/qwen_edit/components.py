"""Qwen-Image-Edit-2511's loaded networks, and one edit of a sheet with them."""

import math
from dataclasses import dataclass
from typing import Any

import comfy.utils
import node_helpers
from torch import Tensor

from ...geometry import Array
from ...host import sampling
from ...host.fast_blocks import BlockSpec
from ...host.model_spec import check_encoders, check_model
from ...host.sampler_settings import SamplerSettings
from ...progress import OnStep, silent
from ..editor_components import EditorComponents
from .spec import QWEN

# The model's fixed system prompt, and the size at which its text encoder sees pictures: ComfyUI's nodes_qwen.py.
TEMPLATE = (
    "<|im_start|>system\nDescribe the key features of the input image (color, shape, size, texture, objects, "
    "background), then explain how the user's text instruction should alter or modify the image. Generate a new image "
    "that meets the user's requirements while maintaining consistency with the original input where appropriate."
    "<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
)
GLANCE_AREA = 384 * 384


@dataclass(frozen=True)
class QwenComponents(EditorComponents):
    blocks = BlockSpec(QWEN.name, ("transformer_blocks",), exact=("img_mod", "txt_", "attn.add_", "attn.to_add_out"))

    def __post_init__(self) -> None:
        if self.model is not None:
            check_model(QWEN, self.model)
        check_encoders(QWEN, self.text_encoder, self.vae)

    def encode(self, picture: Array) -> Tensor:
        return sampling.encode(self.vae, picture[None])

    def condition(self, pictures: list[Array], prompt: str, settings: SamplerSettings) -> tuple[Any, Any]:
        """Positive and negative. Pictures keep their size: core's node rescales them, which zooms the edit."""
        glances = [_glance(picture) for picture in pictures]
        labels = "".join(f"Picture {n + 1}: <|vision_start|><|image_pad|><|vision_end|>" for n in range(len(pictures)))
        references = conditions_of([self.encode(picture) for picture in pictures])

        def encoded(text: str) -> Any:
            tokens = self.text_encoder.tokenize(labels + text, images=glances, llama_template=TEMPLATE)
            return node_helpers.conditioning_set_values(
                self.text_encoder.encode_from_tokens_scheduled(tokens), references
            )

        positive = encoded(prompt)
        return positive, positive if settings.cfg == 1 else encoded("")

    def edit(
        self, conditioning: tuple[Any, Any], settings: SamplerSettings, seed: int, on_step: OnStep = silent
    ) -> Array:
        """The first picture, edited, at exactly its own size."""
        positive, negative = conditioning
        sheet = positive[0][1]["reference_latents"][0]
        latents = sampling.sample(self.model, positive, negative, sheet, settings, seed, on_step)
        return sampling.decode(self.vae, latents)[0]


def conditions_of(references: list[Tensor]) -> dict[str, Any]:
    # Without the method's name, repacked checkpoints silently fall back to another.
    return {"reference_latents": references, "reference_latents_method": "index_timestep_zero"}


def _glance(picture: Array) -> Any:
    height, width = picture.shape[:2]
    scale = math.sqrt(GLANCE_AREA / (width * height))
    channels_first = sampling.to_tensor(picture[None]).movedim(-1, 1)
    small = comfy.utils.common_upscale(channels_first, round(width * scale), round(height * scale), "area", "disabled")
    return small.movedim(1, -1)
