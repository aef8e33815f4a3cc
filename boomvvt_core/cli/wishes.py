"""The options that hold for every garment of a job, read and checked before any slow stage."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..category import Category
from ..errors import Refusal
from ..geometry import Array
from ..keyframes.garment import Garment
from ..media.clip import Clip, open_clip
from ..media.folders import PHOTOS, back_of
from ..media.photo import read_mask
from ..pipeline.render import check_keep
from ..region.matte import Pasting
from ..typed_lists import parse_seeds
from .orders import read_garment


@dataclass(frozen=True)
class Wishes:
    layers: list[tuple[Category, Garment]]  # put on after the garment, from inner to outer
    reroll: dict[int, int]
    redo: dict[int, int]
    pasting: Pasting

    @classmethod
    def of(cls, options: Namespace, clip: Clip) -> Self:
        layers = [(_category(name), read_garment(Path(file), back_of(Path(file)))) for name, file in options.over]
        check_keep(keep := _keep(options.keep) if options.keep else None, clip)
        seeds = parse_seeds(options.reroll, "frame"), parse_seeds(options.redo, "window")
        return cls(layers, *seeds, Pasting(keep=keep))


def _category(name: str) -> Category:
    if name not in list(Category):
        raise Refusal(f"--over takes a category and then a photo. '{name}' is not one of: {', '.join(Category)}.")
    return Category(name)


def _keep(path: Path) -> Array | Clip:
    return read_mask(path)[None] if path.suffix.lower() in PHOTOS else open_clip(str(path))
