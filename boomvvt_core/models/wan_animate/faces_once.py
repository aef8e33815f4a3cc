"""Encoding a window's faces on its first step only. Core does it on every step, with the same result."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from .hooks import after_blocks

BLOCKS_PER_ADAPTER = 5  # ComfyUI's model_animate.py


@dataclass(eq=False)
class FacesOnce:
    slots: int  # with the appended keyframes
    motion: Tensor | None = None

    def __call__(self, forward: Any, x: Tensor, *given: Any, face_pixel_values: Tensor, **inputs: Any) -> Tensor:
        *others, options = given
        model = forward.class_obj
        if self.motion is None:
            faces = face_pixel_values.to(x.device, model.get_dtype_inference())
            self.motion = model.diffusion_model.after_patch_embedding(x.new_empty(1, 0, self.slots), None, faces)[1]

        def with_face(index: int, tokens: Tensor) -> Tensor:
            adapter, between = divmod(index, BLOCKS_PER_ADAPTER)
            adapters = model.diffusion_model.face_adapter.fuser_blocks
            return tokens if between else tokens + adapters[adapter](tokens, self.motion)

        return forward(x, *others, after_blocks(options, with_face), **inputs)
