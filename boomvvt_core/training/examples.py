"""Examples for the video model, cut from a clip by the code that cuts them for sampling."""

import hashlib
from dataclasses import replace

from torch import Tensor

from ..geometry import Array
from ..masks.edit_area import EditArea
from ..masks.outlines import USUAL
from ..models.example import Example
from ..models.wan_animate.components import WanComponents
from ..models.wan_animate.inputs import WindowPixels, build_inputs, reference_picture
from ..models.wan_animate.layout import Layout
from ..models.wan_animate.spec import VIDEO_PROMPT
from ..pipeline.edit_area import measured_area
from ..pipeline.keyframes import Keyframes

REMEMBERED = 32


class VideoExamples:
    """Examples of one window differ in little, so the latest encodings are remembered."""

    def __init__(self, models: WanComponents) -> None:
        self.models = models
        self.text = models.encode_text(VIDEO_PROMPT)[0][0]
        self._encoded: dict[tuple[bytes, tuple[int, ...]], Tensor] = {}

    def of_pixels(self, layout: Layout, pixels: WindowPixels, truth: Array) -> Example:
        seen = self.models.see(reference_picture(layout, pixels.reference_still))
        inputs = build_inputs(layout, pixels, self._encode)
        return Example.of_video(inputs, truth, self._encode, self.text, seen.penultimate_hidden_states)

    def _encode(self, pictures: Array) -> Tensor:
        key = hashlib.sha256(pictures.tobytes()).digest(), pictures.shape
        self._encoded[key] = self._encoded.pop(key) if key in self._encoded else self.models.encode(pictures)
        if len(self._encoded) > REMEMBERED:
            del self._encoded[next(iter(self._encoded))]
        return self._encoded[key]


def training_area(keyframes: Keyframes) -> EditArea:
    """No smaller than an everyday garment, so that the shape of a mask does not give the answer away."""
    area = measured_area(keyframes, None)
    return replace(area, envelopes={frame: e | USUAL[keyframes.category] for frame, e in area.envelopes.items()})
