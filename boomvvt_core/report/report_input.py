"""The result that is checked, with what is known about how it was made."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from ..errors import UserError
from ..geometry import Array, is_evened, resize, same_shape
from ..masks.edit_area import EditArea
from ..media.clip import Clip
from ..pipeline.composite import Render
from ..pipeline.keyframes import Keyframes

Frames = Callable[[range], Iterator[Array]]


@dataclass(frozen=True, eq=False)
class ReportInput:
    keyframes: Keyframes  # dressed
    area: EditArea
    frames: Frames  # of the result, at the source's size
    windows: Sequence[range] = ()  # the frames that each made; unknown for another method's result

    @classmethod
    def of(cls, render: Render, saved: Clip | None = None) -> Self:
        frames = frames_like(saved, render.clip) if saved else render.composited
        return cls(render.keyframes, render.area, frames, [sampled.window.new for sampled in render.windows])

    @property
    def source(self) -> Clip:
        return self.keyframes.clip


def frames_like(result: Clip, source: Clip) -> Frames:
    if len(result) != len(source) or not same_shape(result.size, source.size):
        raise UserError(
            f"The result is {len(result)} frames of {result.size[0]}x{result.size[1]}, but its source is "
            f"{len(source)} of {source.size[0]}x{source.size[1]}. Trim and crop them alike."
        )
    width, height = source.size

    def fitted(picture: Array) -> Array:
        return picture[:height, :width] if is_evened(result.size, source.size) else resize(picture, source.size)

    return lambda frames: map(fitted, result.frames(frames))
