"""Which source, garment and ground truth go with each result."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import UserError
from ..media.folders import PHOTOS, files_in
from ..training.data.manifest import File, Record, read_manifest
from .videos import find_videos, name_within

MOST_NAMED = 8


class Case(Record):
    result: File
    source: File | None = None
    garment: File | None = None
    truth: File | None = None


def cases_in_manifest(path: Path) -> list[Case]:
    if not (cases := read_manifest(path, Case)):
        raise UserError(f'{path} lists no result. Write a line for each, as in: {{"id": "a", "result": "a.mp4"}}')
    return cases


def cases_in_folders(results: Path, sources: Path | None, garments: Path | None, truth: Path | None) -> list[Case]:
    """Matched by name, and never by order: one missing file would shift all the rest."""
    made = find_videos(results)
    filmed = _partners(made, results, sources)
    true = _partners(made, results, truth)
    worn = _garments(made, garments) if garments else {}
    return [
        Case(
            id=name or results.stem, result=path, source=filmed.get(name), garment=worn.get(name), truth=true.get(name)
        )
        for name, path in made.items()
    ]


def listed(names: Iterable[str]) -> str:
    names = list(names)
    named = ", ".join(names[:MOST_NAMED])
    return f"{named} and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else named


def _partners(made: dict[str, Path], results: Path, folder: Path | None) -> dict[str, Path]:
    if folder is None:
        return {}
    found = find_videos(folder)
    if len(made) == len(found) == 1 and "" in made | found:
        return dict(zip(made, found.values(), strict=True))
    if made.keys() == found.keys():
        return found
    only = [
        f"Only in {place}: {listed(name or these[name].name for name in sorted(these.keys() - those.keys()))}."
        for place, these, those in ((results, made, found), (folder, found, made))
        if these.keys() - those.keys()
    ]
    raise UserError(
        f"The {len(made)} videos of {results} do not match the {len(found)} of {folder}. {' '.join(only)} "
        "Give each pair one name, or list the pairs in a manifest."
    )


def _garments(made: dict[str, Path], path: Path) -> dict[str, Path]:
    if path.is_file():
        return dict.fromkeys(made, path)
    photos = {name_within(path, photo): photo for photo in files_in(path, PHOTOS)}
    if missing := [name or made[name].name for name in made if name not in photos]:
        raise UserError(f"{path} has no photo for: {listed(missing)}. Name each after its result, or use a manifest.")
    return photos
