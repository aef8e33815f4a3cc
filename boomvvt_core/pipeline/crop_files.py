"""A sampled window on disk: a picture for each new frame, in one archive, with its masks in the alpha channel."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import cv2
import numpy as np

from ..geometry import Array
from ..media.lossless import pack, unpack
from ..threads import in_parallel

LEAD_IN = "lead-in/"
LEVELS = 15  # of `need`, in the four bits that the masks leave


@dataclass(frozen=True, eq=False)
class Crop:
    pixels: Array
    changed: Array  # where it visibly differs from the source
    in_front: Array  # other people, and hands, that stay the source's
    garment: Array  # what is surely cloth, old or new
    # Of a tracked frame: how much each pixel needs pasting, in 0..1. Then `garment` is all the cloth that was
    # tracked, and `changed` only what the tracker may have missed.
    need: Array | None = None


def write_crops(crops: Iterable[Crop], path: Path, lead_in: Path | None = None) -> None:
    """They are added to a copy of `lead_in`."""
    if lead_in:
        shutil.copyfile(lead_in, path)
    with ZipFile(path, "a" if lead_in else "w") as archive:
        for index, packed in enumerate(in_parallel(_packed, crops)):
            archive.writestr(f"{index}.qoi", packed)


def write_lead_in(crops: dict[int, Crop], path: Path) -> None:
    """What the next window continues from."""
    with ZipFile(path, "w") as archive:
        for index, packed in zip(crops, in_parallel(_packed, crops.values()), strict=True):
            archive.writestr(f"{LEAD_IN}{index}.qoi", packed)


def read_crop(path: Path, index: int, folder: str = "") -> Crop:
    with ZipFile(path) as archive:
        stored = unpack(archive.read(f"{folder}{index}.qoi"))
    masks: Array = cv2.extractChannel(stored, 3)
    need = (masks >> 4) / np.float32(LEVELS) if masks[0, 0] & 8 else None
    return Crop(cv2.cvtColor(stored, cv2.COLOR_RGBA2RGB), masks & 1 > 0, masks & 2 > 0, masks & 4 > 0, need)


def _packed(crop: Crop) -> bytes:
    masks = crop.changed + np.uint8(2) * crop.in_front + np.uint8(4) * crop.garment
    if crop.need is not None:
        masks += 8 + 16 * (LEVELS * crop.need).round().astype(np.uint8)
    rgba = cv2.cvtColor(crop.pixels, cv2.COLOR_RGB2RGBA)
    rgba[..., 3] = masks
    return pack(rgba)
