"""Finding the clips or the photos in a folder."""

from glob import escape
from pathlib import Path

from ..errors import UserError

CLIPS = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi")
# HEIC cannot be read, but a phone's photos should be named as skipped and not passed over in silence.
PHOTOS = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif")
BACK = ".back"  # as in coat.back.jpg, beside coat.jpg


def files_in(folder: Path, suffixes: tuple[str, ...], apart_from: Path | None = None) -> list[Path]:
    """At any depth. Hidden files, such as macOS's `._` twins, are left out."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}. Check the path.")
    if apart_from and folder.resolve().is_relative_to(apart_from.resolve()):
        raise UserError(f"{folder} is inside {apart_from}, which is written to. Give the output a folder of its own.")
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (apart_from and path.resolve().is_relative_to(apart_from.resolve()))
    ]
    if not found:
        raise UserError(f"{folder} holds no {', '.join(suffixes)} file. Check the path.")
    return found


def back_of(garment: Path) -> Path | None:
    """In any format, but in the front's own if there is a choice."""
    named = (path for path in garment.parent.glob(f"{escape(garment.stem)}.*.*") if path.suffix.lower() in PHOTOS)
    backs = [path for path in named if path.stem.lower() == f"{garment.stem}{BACK}".lower()]
    return min(backs, key=lambda path: (path.suffix != garment.suffix, path), default=None)
