"""Reading a result frame for frame with its source, whatever its size."""

from collections.abc import Callable, Iterator

from ..errors import UserError
from ..geometry import Array, is_evened, resize
from .clip import Clip

Frames = Callable[[range], Iterator[Array]]


def frames_like(result: Clip, source: Clip) -> Frames:
    if len(result) != len(source) or not source.has_shape_of(result.size):
        raise UserError(
            f"The result is {len(result)} frames of {result.size[0]}x{result.size[1]}, but its source is "
            f"{len(source)} of {source.size[0]}x{source.size[1]}. Trim and crop them alike."
        )
    width, height = source.size

    def fitted(picture: Array) -> Array:
        return picture[:height, :width] if is_evened(result.size, source.size) else resize(picture, source.size)

    return lambda frames: map(fitted, result.frames(frames))
