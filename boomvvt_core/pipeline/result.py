"""A finished try-on, and the files that it can be saved as."""

import re
import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import UserError
from ..geometry import Array, Box, View, resize, size_of
from ..media.destinations import check_not_an_input, check_parent, check_video_path
from ..media.limits import LONGEST_SIDE
from ..media.writer import write_like
from ..progress import Progress, counted, silent
from .composite import Render
from .job_inputs import input_files

LAYER_FRAME = re.compile(r"layer_\d{6}\.png")


@dataclass(frozen=True)
class TryOnResult:
    render: Render
    progress: Progress = silent

    def __len__(self) -> int:
        return len(self.render.clip)

    def frames(self) -> Iterator[Array]:
        """RGB, at the source's size."""
        return self.render.composited()

    def save(self, path: str | Path, comment: str = "") -> None:
        """An MP4 with the source's timing and sound."""
        write_video(self.render, self._writable(path), self.progress, comment)

    def save_matte(self, path: str | Path) -> None:
        write_matte(self.render, self._writable(path), self.progress)

    def save_side_by_side(self, path: str | Path) -> None:
        write_side_by_side(self.render, self._writable(path), self.progress)

    def save_layer(self, folder: str | Path) -> None:
        check_parent(Path(folder))
        write_layer(self.render, Path(folder), self.progress)

    def _writable(self, path: str | Path) -> Path:
        check_video_path(Path(path))
        inputs = input_files(self.render.config)
        if isinstance(self.render.clip.source, str):
            inputs.append(Path(self.render.clip.source))
        check_not_an_input(Path(path), inputs)
        return Path(path)


def write_video(render: Render, path: Path, progress: Progress = silent, comment: str = "") -> None:
    frames = counted(render.composited(), len(render.clip), "Compositing", progress)
    write_like(render.clip, frames, path, comment=comment)


def write_side_by_side(render: Render, path: Path, progress: Progress = silent) -> None:
    """The source at left and the result at right, no wider than players can decode."""
    width, height = render.clip.size
    whole = View.capped(Box.whole((2 * width, height)), LONGEST_SIDE)

    def pairs() -> Iterator[Array]:
        for picture, layer in zip(render.clip.frames(), render.layers(), strict=True):
            yield whole.picture(np.hstack([picture, layer.over(picture.copy()) if layer else picture]))

    write_like(render.clip, counted(pairs(), len(render.clip), "Writing the side-by-side", progress), path)


def write_matte(render: Render, path: Path, progress: Progress = silent, small: Array | None = None) -> None:
    """Also fills `small`, [N, h, w], since making the matte twice would take twice as long."""

    def greys() -> Iterator[Array]:
        for frame, matte in enumerate(counted(render.mattes(), len(render.clip), "Writing the matte", progress)):
            if small is not None:
                small[frame] = resize(matte, size_of(small[frame]))
            yield np.dstack([_levels(matte)] * 3)

    write_like(render.clip, greys(), path, with_sound=False)


def write_layer(render: Render, folder: Path, progress: Progress = silent) -> None:
    """A PNG with straight alpha for every frame. Laid over the source, they give the result."""
    check_layer_folder(folder)
    partial = folder.resolve().with_name(f".{uuid.uuid4().hex}.partial")
    partial.mkdir()
    try:
        for frame, layer in enumerate(counted(render.layers(), len(render.clip), "Writing the layer", progress)):
            whole = np.zeros((*render.clip.size[::-1], 4), np.uint8)
            if layer:
                alpha = _levels(layer.matte)
                whole[layer.view.box.slices] = np.dstack([layer.pixels, alpha]) * (alpha > 0)[..., None]
            Image.fromarray(whole).save(partial / layer_name(frame), compress_level=1)
        if folder.exists():
            check_layer_folder(folder)
            shutil.rmtree(folder.resolve())
        partial.rename(folder.resolve())
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def layer_name(frame: int) -> str:
    return f"layer_{frame:06}.png"


def check_layer_folder(folder: Path) -> None:
    """An earlier layer is replaced whole, so that none of its frames is left among the new."""
    if folder.exists() and not (folder.is_dir() and all(LAYER_FRAME.fullmatch(file.name) for file in folder.iterdir())):
        raise UserError(f"{folder} holds something other than a layer's frames. Choose a new or empty folder.")


def _levels(matte: Array) -> Array:
    return (255 * matte).round().astype(np.uint8)
