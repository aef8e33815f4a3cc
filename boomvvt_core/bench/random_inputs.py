"""Random inputs of a window's or a sheet's shape. The text and vision encoders are not run: these are their outputs."""

from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from ..models.qwen_edit import components
from ..models.qwen_edit.spec import QWEN_TEXT_WIDTH
from ..models.wan_animate.controls import CROP_SIZE
from ..models.wan_animate.inputs import ModelInputs
from ..models.wan_animate.latents import GEOMETRY
from ..models.wan_animate.spec import CLIP_VISION_SHAPE
from ..models.wan_base.spec import PIXELS_PER_LATENT, TEXT_SHAPE
from .baselines import Shape, Sheet

WORDS = 120  # of a try-on prompt, about
TOKENS_A_PICTURE = 190


def video_inputs(shape: Shape) -> ModelInputs:
    def latents(slots: int, channels: int = 16) -> torch.Tensor:
        return torch.rand(1, channels, slots, *(side // PIXELS_PER_LATENT for side in shape.size[::-1]))

    wanted = None
    if shape.wanted is not None:
        wanted = np.zeros((shape.slots, *(side // GEOMETRY.size_multiple for side in shape.size[::-1])), bool)
        wanted.ravel()[wanted.size - shape.wanted :] = True
    return ModelInputs(
        conditioning=latents(shape.slots),
        generate=latents(shape.slots, 4).round(),
        pose=latents(shape.slots - 1 + shape.appended),
        faces=torch.rand(1, 3, shape.frames, CROP_SIZE, CROP_SIZE),
        appended=latents(shape.appended) if shape.appended else None,
        noised=False,
        times=(*range(shape.slots), *[1] * shape.appended),
        wanted=wanted,
    )


def video_prompt() -> Any:
    seen = SimpleNamespace(penultimate_hidden_states=torch.randn(1, *CLIP_VISION_SHAPE))
    return [[torch.randn(1, *TEXT_SHAPE), {"clip_vision_output": seen}]]


def image_prompt(sheet: Sheet) -> Any:
    size = [side // PIXELS_PER_LATENT for side in sheet.size[::-1]]
    references = [torch.randn(1, 16, 1, *size) for _ in range(sheet.references)]
    return [
        [
            torch.randn(1, WORDS + TOKENS_A_PICTURE * sheet.references, QWEN_TEXT_WIDTH),
            components.conditions_of(references),
        ]
    ]
