"""A finished try-on, and the files that it can be saved as."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..geometry import Array, Box, View, resize, size_of
from ..media.destinations import check_not_an_input, check_parent, check_replaceable, check_video_path
from ..media.layer_folder import write_layer_folder
from ..media.limits import LONGEST_SIDE
from ..media.writer import write_like
from ..progress import Progress, counted, silent
from .composite import Render
from .job_inputs import input_files


@dataclass(frozen=True)
class TryOnResult:
    render: Render
    progress: Progress = silent

    def __len__(self) -> int:
        return len(self.render.clip)

    def frames(self) -> Iterator[Array]:
        """RGB, at the source's size."""
        return self.render.composited()

    def save(self, path: str | Path, comment: str = "", overwrite: bool = False) -> None:
        """An MP4 with the source's timing and sound. Only `overwrite` replaces a file that the pack did not write."""
        write_video(self.render, self._writable(path, overwrite), self.progress, comment)

    def save_matte(self, path: str | Path, comment: str = "", overwrite: bool = False) -> None:
        write_matte(self.render, self._writable(path, overwrite), self.progress, comment=comment)

    def save_side_by_side(self, path: str | Path, comment: str = "", overwrite: bool = False) -> None:
        write_side_by_side(self.render, self._writable(path, overwrite), self.progress, comment)

    def save_layer(self, folder: str | Path, comment: str = "", overwrite: bool = False) -> None:
        check_parent(Path(folder))
        write_layer(self.render, Path(folder), self.progress, comment, overwrite)

    def _writable(self, path: str | Path, overwrite: bool) -> Path:
        check_video_path(Path(path))
        inputs = input_files(self.render.config)
        if isinstance(self.render.clip.source, str):
            inputs.append(Path(self.render.clip.source))
        check_not_an_input(Path(path), inputs)
        check_replaceable(Path(path), overwrite)
        return Path(path)


def write_video(render: Render, path: Path, progress: Progress = silent, comment: str = "") -> None:
    frames = counted(render.composited(), len(render.clip), "Compositing", progress)
    write_like(render.clip, frames, path, comment=comment)


def write_side_by_side(render: Render, path: Path, progress: Progress = silent, comment: str = "") -> None:
    """The source at left and the result at right, no wider than players can decode."""
    width, height = render.clip.size
    whole = View.capped(Box.whole((2 * width, height)), LONGEST_SIDE)

    def pairs() -> Iterator[Array]:
        for picture, layer in zip(render.clip.frames(), render.layers(), strict=True):
            yield whole.picture(np.hstack([picture, layer.over(picture.copy()) if layer else picture]))

    frames = counted(pairs(), len(render.clip), "Writing the side-by-side", progress)
    write_like(render.clip, frames, path, comment=comment)


def write_matte(
    render: Render, path: Path, progress: Progress = silent, small: Array | None = None, comment: str = ""
) -> None:
    """Also fills `small`, [N, h, w], since making the matte twice would take twice as long."""

    def greys() -> Iterator[Array]:
        for frame, matte in enumerate(counted(render.mattes(), len(render.clip), "Writing the matte", progress)):
            if small is not None:
                small[frame] = resize(matte, size_of(small[frame]))
            yield np.dstack([_levels(matte)] * 3)

    write_like(render.clip, greys(), path, with_sound=False, comment=comment)


def write_layer(
    render: Render, folder: Path, progress: Progress = silent, comment: str = "", overwrite: bool = False
) -> None:
    """A PNG with straight alpha for every frame. Laid over the source, they give the result."""

    def frames() -> Iterator[Array]:
        for layer in counted(render.layers(), len(render.clip), "Writing the layer", progress):
            whole = np.zeros((*render.clip.size[::-1], 4), np.uint8)
            if layer:
                alpha = _levels(layer.matte)
                whole[layer.view.box.slices] = np.dstack([layer.pixels, alpha]) * (alpha > 0)[..., None]
            yield whole

    write_layer_folder(frames(), folder, comment, overwrite)


def _levels(matte: Array) -> Array:
    return (255 * matte).round().astype(np.uint8)
