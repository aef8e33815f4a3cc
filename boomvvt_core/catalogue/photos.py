"""The garments in a catalogue's folder, and the names of their results."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..media.folders import PHOTOS, back_of, backs_of, files_in


@dataclass(frozen=True)
class GarmentPhotos:
    name: str
    front: Path
    back: Path | None


def list_garments(garments: Path, back: Path | None, layers: Path | None) -> list[GarmentPhotos]:
    """`garments` is a folder of photos, or one photo. Photos that differ only in their suffix keep it in their name."""
    if not garments.is_dir():
        return [GarmentPhotos(garments.stem, garments, back or back_of(garments))]
    photos = files_in(garments, PHOTOS, layers)
    backs = backs_of(photos)
    taken = set(backs.values())
    stems = {photo: str(photo.relative_to(garments).with_suffix("")) for photo in photos if photo not in taken}
    uses = Counter(stem.casefold() for stem in stems.values())
    return [
        GarmentPhotos(stem + photo.suffix if uses[stem.casefold()] > 1 else stem, photo, backs[photo])
        for photo, stem in stems.items()
    ]
