"""A finished try-on, and the files that it can be saved as."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ..geometry import Array, Box, View, resize, size_of
from ..media import yuv420
from ..media.destinations import check_not_an_input, check_parent, check_replaceable, check_video_path, is_master
from ..media.layer_folder import write_layer_folder
from ..media.limits import LONGEST_SIDE
from ..media.writer import write_copy, write_like
from ..progress import Progress, counted, silent
from ..threads import ahead
from . import masters
from .composite import Render, for_mp4
from .early_video import ENCODED
from .job_inputs import input_files
from .layer_stack import Layered, stacked


@dataclass(frozen=True)
class TryOnResult:
    render: Render
    progress: Progress = silent
    others: tuple[Render, ...] = ()  # of further people, or of further parts of the clip

    def __len__(self) -> int:
        return len(self.layered.clip)

    @property
    def renders(self) -> list[Render]:
        return [self.render, *self.others]

    @cached_property
    def layered(self) -> Layered:
        return stacked(self.renders, any(render.config.keeps_the_rest for render in self.renders))

    def together_with(self, *results: "TryOnResult") -> Self:
        """One result from those of several people in one clip, or of several parts of it."""
        return replace(self, others=(*self.others, *(render for result in results for render in result.renders)))

    def frames(self) -> Iterator[Array]:
        """RGB, at the source's size."""
        return self.layered.composited()

    def save(self, path: str | Path, comment: str = "", overwrite: bool = False) -> None:
        """An MP4, or a .mov as ProRes. Only `overwrite` replaces a file that the pack did not write."""
        path = self._writable(path, overwrite)
        (masters.write_video if is_master(path) else write_video)(self.layered, path, self.progress, comment)

    def save_matte(self, path: str | Path, comment: str = "", overwrite: bool = False) -> None:
        path = self._writable(path, overwrite)
        if is_master(path):
            masters.write_matte(self.layered, path, self.progress, comment)
        else:
            write_matte(self.layered, path, self.progress, comment=comment)

    def save_side_by_side(self, path: str | Path, comment: str = "", overwrite: bool = False) -> None:
        write_side_by_side(self.layered, self._writable(path, overwrite, may_be_master=False), self.progress, comment)

    def save_layer(self, folder: str | Path, comment: str = "", overwrite: bool = False) -> None:
        """A folder of PNG frames, or a .mov as ProRes 4444."""
        if is_master(Path(folder)):
            masters.write_layer(self.layered, self._writable(folder, overwrite), self.progress, comment)
        else:
            check_parent(Path(folder))
            write_layer(self.layered, Path(folder), self.progress, comment, overwrite)

    def _writable(self, path: str | Path, overwrite: bool, may_be_master: bool = True) -> Path:
        check_video_path(Path(path), may_be_master)
        inputs = [file for render in self.renders for file in input_files(render.config)]
        if isinstance(self.render.clip.source, str):
            inputs.append(Path(self.render.clip.source))
        check_not_an_input(Path(path), inputs)
        check_replaceable(Path(path), overwrite)
        return Path(path)


def write_video(render: Layered, path: Path, progress: Progress = silent, comment: str = "") -> None:
    if render in ENCODED:
        write_copy(render.clip, Path(ENCODED[render]), path, comment)
    else:
        frames = for_mp4(render.layers(), ahead(yuv420.read(render.clip)), render.clip.size)
        write_like(render.clip, counted(frames, len(render.clip), "Compositing", progress), path, comment=comment)


def write_side_by_side(render: Layered, path: Path, progress: Progress = silent, comment: str = "") -> None:
    """The source at left and the result at right, no wider than players can decode."""
    width, height = render.clip.size
    whole = View.capped(Box.whole((2 * width, height)), LONGEST_SIDE)

    def pairs() -> Iterator[Array]:
        for picture, layer in zip(render.clip.frames(), render.layers(), strict=True):
            yield whole.picture(np.hstack([picture, layer.over(picture.copy()) if layer else picture]))

    frames = counted(pairs(), len(render.clip), "Writing the side-by-side", progress)
    write_like(render.clip, frames, path, comment=comment)


def write_matte(
    render: Layered, path: Path, progress: Progress = silent, small: Array | None = None, comment: str = ""
) -> None:
    """Also fills `small`, [N, h, w], since making the matte twice would take twice as long."""

    def greys() -> Iterator[Array]:
        for frame, layer in enumerate(counted(render.layers(), len(render.clip), "Writing the matte", progress)):
            matte = np.zeros(render.clip.size[::-1], np.float32)
            if layer:
                matte[layer.view.box.slices] = layer.matte
            if small is not None:
                small[frame] = resize(matte, size_of(small[frame]))
            yield np.dstack([_levels(matte)] * 3)

    write_like(render.clip, greys(), path, with_sound=False, comment=comment)


def write_layer(
    render: Layered, folder: Path, progress: Progress = silent, comment: str = "", overwrite: bool = False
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
