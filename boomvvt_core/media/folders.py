"""Finding the clips or the photos in a folder."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError

CLIPS = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi")
PHOTOS = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif")
BACK = ".back"  # as in coat.back.jpg, beside coat.jpg


def files_in(folder: Path, suffixes: tuple[str, ...], apart_from: Path | None = None) -> list[Path]:
    """At any depth, through links too. Hidden files, such as macOS's `._` twins, are left out."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. Check the path.")
    if apart_from and folder.resolve().is_relative_to(apart_from.resolve()):
        raise UserError(f"{folder} is inside {apart_from}, which is written to. Give the output a folder of its own.")
    written = apart_from and apart_from.resolve()
    found = [
        path
        for path in _walk(folder, (folder.resolve(),))
        if path.suffix.lower() in suffixes and not (written and path.resolve().is_relative_to(written))
    ]
    if not found:
        raise UserError(f"{folder} holds no {', '.join(suffixes)} file. Check the path.")
    return found


def _walk(folder: Path, entered: tuple[Path, ...]) -> Iterator[Path]:
    """A link back to a folder that was entered, or to one that holds it, would be a loop."""
    for path in sorted(folder.glob("[!.]*")):
        if not path.is_dir():
            yield path
            continue
        target = path.resolve()
        if not any(above.is_relative_to(target) for above in entered):
            yield from _walk(path, (*entered, target))


def back_of(garment: Path) -> Path | None:
    return backs_of([garment])[garment]


def backs_of(garments: Iterable[Path]) -> dict[Path, Path | None]:
    """In any format, but in the front's own if there is a choice. Each folder is listed once."""
    by_folder: dict[Path, dict[str, list[Path]]] = {}
    backs = {}
    for garment in garments:
        if garment.parent not in by_folder:
            by_folder[garment.parent] = _backs_in(garment.parent)
        choices = by_folder[garment.parent].get(os.path.normcase(garment.stem), [])
        backs[garment] = min(choices, key=lambda path: (path.suffix != garment.suffix, path), default=None)
    return backs


def _backs_in(folder: Path) -> dict[str, list[Path]]:
    """By the stem of their front."""
    backs = defaultdict(list)
    for path in folder.glob("*.*.*"):
        if path.suffix.lower() in PHOTOS and path.stem.lower().endswith(BACK):
            backs[os.path.normcase(path.stem[: -len(BACK)])].append(path)
    return backs
