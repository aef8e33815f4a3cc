"""A sampled window on disk: a PNG for each new frame, in one archive, with two masks in the alpha channel."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from ..geometry import Array


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: Array
    changed: Array  # where it visibly differs from the source
    bystanders: Array


def write_crops(crops: Iterable[Crop], path: Path) -> None:
    with ZipFile(path, "w") as archive:
        for index, crop in enumerate(crops):
            png, masks = io.BytesIO(), (crop.changed + 2 * crop.bystanders).astype(np.uint8)
            Image.fromarray(np.dstack([crop.pixels, masks])).save(png, "png", compress_level=1)
            archive.writestr(f"{index}.png", png.getvalue())


def read_crop(path: Path, index: int) -> Crop:
    with ZipFile(path) as archive:
        stored = np.asarray(Image.open(io.BytesIO(archive.read(f"{index}.png"))))
    return Crop(np.ascontiguousarray(stored[..., :3]), stored[..., 3] & 1 > 0, stored[..., 3] & 2 > 0)
