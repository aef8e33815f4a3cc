"""A garment layer on disk: a folder with a PNG for each frame, which is replaced whole."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from ..disk_space import writing_to
from ..errors import UserError
from ..geometry import Array
from .atomic import partial_beside, remove_abandoned
from .destinations import check_replaceable
from .marks import png_tags

FRAME = re.compile(r"layer_\d{6}\.png")
LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.directory")  # left by looking at a folder


def layer_name(frame: int) -> str:
    return f"layer_{frame:06}.png"


def layer_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    return sorted(file for file in folder.iterdir() if not LITTER.fullmatch(file.name))


def check_layer_folder(folder: Path, overwrite: bool = False) -> None:
    """Even `overwrite` replaces nothing but frames."""
    files = layer_files(folder)
    if folder.is_file() or not all(FRAME.fullmatch(file.name) and file.is_file() for file in files):
        raise UserError(f"{folder} holds something other than a layer's frames. Choose a new or empty folder.")
    for file in files:
        check_replaceable(file, overwrite)


def write_layer_folder(frames: Iterable[Array], folder: Path, label: str = "", overwrite: bool = False) -> None:
    """An earlier layer is replaced whole, so that none of its frames is left among the new."""
    check_layer_folder(folder, overwrite)
    target = folder.resolve()
    remove_abandoned(target)
    partial = partial_beside(target)
    earlier = partial_beside(target)
    try:
        with writing_to(folder):
            partial.mkdir()
            for frame, rgba in enumerate(frames):
                Image.fromarray(rgba).save(partial / layer_name(frame), compress_level=1, pnginfo=png_tags(label))
        if target.exists():
            check_layer_folder(folder, overwrite)
            target.rename(earlier)  # in one step, or a kill would leave part of a layer
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(earlier, ignore_errors=True)
