"""Finding the clips and photos in a folder, with what ViViD's layout says about them."""

from collections.abc import Iterator
from pathlib import Path

from ...config import Category
from ...media.folders import CLIPS, PHOTOS, backs_of, files_in
from .manifest import read_text
from .records import FoundClip

# ViViD's and OmniView's names, and our own.
CATEGORY_FOLDERS = {category.value: category for category in Category} | {
    "upper_body": Category.UPPER,
    "lower_body": Category.LOWER,
    "dresses": Category.FULL,
    "full_body": Category.FULL,
    "outerwear": Category.OUTER,
}


def category_of(path: Path, otherwise: Category | None) -> Category | None:
    """From the nearest folder that is named after one."""
    return next(
        (CATEGORY_FOLDERS[p.name] for p in path.absolute().parents[:3] if p.name in CATEGORY_FOLDERS), otherwise
    )


def poses_beside(path: Path) -> Path | None:
    return _existing(path.with_suffix(".poses.json"))


def find_clips(folder: Path, category: Category, set_folder: Path) -> Iterator[FoundClip]:
    listings: dict[Path, _Listing] = {}
    for video in files_in(folder, CLIPS, set_folder):
        part = video.absolute().parent.parent
        mask = None
        garment = None
        back = None
        if video.parent.name != "videos" and (part / "videos" / video.name).is_file():
            continue  # ViViD's masks, agnostic clips and DensePose
        if video.absolute().parent.name == "videos":
            listing = listings[part] = listings.get(part) or _Listing(part)
            if video.name in listing.held_out:
                continue
            mask = _existing(part / "agnostic_mask" / video.name)
            garment = listing.garment_of(video)
            back = listing.backs[garment] if garment else None
        yield FoundClip(
            id=video.relative_to(folder).as_posix(),
            category=category_of(video, None) or category,
            video=video,
            poses=poses_beside(video),
            mask=mask,
            garment=garment,
            garment_back=back,
        )


class _Listing:
    """One category of ViViD. Its test clips are the paper's benchmark, and must not be trained on."""

    def __init__(self, part: Path) -> None:
        self.listed = self._pairs(part / "train_pairs.txt")
        self.held_out = self._pairs(part / "test_pairs.txt")
        photos = [path for name in ("cloth", "images") for path in sorted((part / name).glob("*"))]
        self.by_stem = {path.stem: path for path in photos if path.suffix.lower() in PHOTOS}
        self.backs = backs_of(self.by_stem.values())

    def garment_of(self, video: Path) -> Path | None:
        stems = Path(self.listed.get(video.name, "")).stem, video.stem, video.stem.removesuffix("_detail") + "_in_xl"
        return next((self.by_stem[stem] for stem in stems if stem in self.by_stem), None)

    @staticmethod
    def _pairs(path: Path) -> dict[str, str]:
        rows = (line.split() for line in read_text(path).splitlines()) if path.is_file() else ()
        return {row[0]: row[-1] for row in rows if row}


def _existing(path: Path) -> Path | None:
    return path if path.is_file() else None
