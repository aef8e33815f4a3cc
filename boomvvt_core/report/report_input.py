"""The result that is checked, with what is known about how it was made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..masks.edit_area import EditArea
from ..media.clip import Clip
from ..media.counterpart import Frames, frames_like
from ..pipeline.composite import Render
from ..pipeline.keyframes import Keyframes
from ..pipeline.product_photos import ProductPhotos


@dataclass(frozen=True, eq=False)
class ReportInput:
    keyframes: Keyframes  # dressed
    area: EditArea
    frames: Frames  # of the result, at the source's size
    windows: Sequence[range] = ()  # the frames that each made; unknown for another method's result
    render: Render | None = None  # likewise

    @classmethod
    def of(cls, render: Render, saved: Clip | None = None) -> Self:
        frames = frames_like(saved, render.clip) if saved else render.composited
        return cls(render.keyframes, render.area, frames, [sampled.window.new for sampled in render.windows], render)

    @property
    def source(self) -> Clip:
        return self.keyframes.clip

    @property
    def product(self) -> ProductPhotos | None:
        """None under layers, which hide one another."""
        return self.keyframes.product if len(self.keyframes.put_on) <= 1 else None
