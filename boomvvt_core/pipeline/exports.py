"""The files that a render can be written as."""

import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import Refusal
from ..geometry import Array, Box, View, resize, size_of
from ..media.limits import LONGEST_SIDE
from ..media.writer import write_like
from ..progress import Progress, counted, silent
from .render import Render

LAYER_FRAME = re.compile(r"layer_\d{6}\.png")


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
        raise Refusal(f"{folder} holds something other than a layer's frames. Choose a new or empty folder.")


def _levels(matte: Array) -> Array:
    return (255 * matte).round().astype(np.uint8)
