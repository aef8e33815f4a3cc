"""Finding the clips and photos in a folder, with what ViViD's layout says about them."""

from collections.abc import Iterator
from pathlib import Path

from ..category import Category
from ..errors import Refusal
from .manifest import read_text
from .records import FoundClip

CLIPS = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi")
PHOTOS = (".jpg", ".jpeg", ".png", ".webp", ".avif", ".bmp", ".tif", ".tiff")
# ViViD's and OmniView's names, and our own.
CATEGORY_FOLDERS = {category.value: category for category in Category} | {
    "upper_body": Category.UPPER,
    "lower_body": Category.LOWER,
    "dresses": Category.FULL,
    "full_body": Category.FULL,
    "outerwear": Category.OUTER,
}


def files_in(folder: Path, suffixes: tuple[str, ...], apart_from: Path | None = None) -> list[Path]:
    """At any depth. Hidden files, such as macOS's `._` twins, are left out."""
    if not folder.is_dir():
        raise Refusal(f"There is no folder {folder}. Check the path.")
    if apart_from and folder.resolve().is_relative_to(apart_from.resolve()):
        raise Refusal(f"{folder} is inside the set, {apart_from}. Give the set a folder of its own.")
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (apart_from and path.resolve().is_relative_to(apart_from.resolve()))
    ]
    if not found:
        raise Refusal(f"{folder} holds no {', '.join(suffixes)} file. Check the path.")
    return found


def category_of(path: Path, otherwise: Category | None) -> Category | None:
    """From the nearest folder that is named after one."""
    return next(
        (CATEGORY_FOLDERS[p.name] for p in path.absolute().parents[:3] if p.name in CATEGORY_FOLDERS), otherwise
    )


def poses_beside(path: Path) -> Path | None:
    return _existing(path.with_suffix(".poses.json"))


def back_of(garment: Path) -> Path | None:
    return _existing(garment.with_stem(f"{garment.stem}.back"))


def find_clips(folder: Path, category: Category, set_folder: Path) -> Iterator[FoundClip]:
    listings: dict[Path, _Listing] = {}
    for video in files_in(folder, CLIPS, set_folder):
        part, mask, garment = video.absolute().parent.parent, None, None
        if video.parent.name != "videos" and (part / "videos" / video.name).is_file():
            continue  # ViViD's masks, agnostic clips and DensePose
        if video.absolute().parent.name == "videos":
            listing = listings[part] = listings.get(part) or _Listing(part)
            if video.name in listing.held_out:
                continue
            mask, garment = _existing(part / "agnostic_mask" / video.name), listing.garment_of(video)
        yield FoundClip(
            id=video.relative_to(folder).as_posix(),
            category=category_of(video, None) or category,
            video=video,
            poses=poses_beside(video),
            mask=mask,
            garment=garment,
            garment_back=back_of(garment) if garment else None,
        )


class _Listing:
    """One category of ViViD. Its test clips are the paper's benchmark, and must not be trained on."""

    def __init__(self, part: Path) -> None:
        self.listed, self.held_out = self._pairs(part / "train_pairs.txt"), self._pairs(part / "test_pairs.txt")
        photos = [path for name in ("cloth", "images") for path in sorted((part / name).glob("*"))]
        self.by_stem = {path.stem: path for path in photos if path.suffix.lower() in PHOTOS}

    def garment_of(self, video: Path) -> Path | None:
        stems = Path(self.listed.get(video.name, "")).stem, video.stem, video.stem.removesuffix("_detail") + "_in_xl"
        return next((self.by_stem[stem] for stem in stems if stem in self.by_stem), None)

    @staticmethod
    def _pairs(path: Path) -> dict[str, str]:
        rows = (line.split() for line in read_text(path).splitlines()) if path.is_file() else ()
        return {row[0]: row[-1] for row in rows if row}


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None
