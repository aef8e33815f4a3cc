"""Which clip each entry of the cache was made for, so that a user can see that, and clear one clip's."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from .keys import key_of

FORMAT_VERSION = 1
CLIPS = "clips"  # holds a folder for each clip: its path, and an empty file named after each of its entries
ABOUT = "clip.json"


def note_entry(folder: Path, clip: Path, entry: Path) -> None:
    notes = _notes_of(folder, clip)
    if not (notes / ABOUT).exists():
        notes.mkdir(parents=True, exist_ok=True)
        (notes / ABOUT).write_text(json.dumps({"version": FORMAT_VERSION, "path": str(clip.resolve())}))
    (notes / entry.name).touch()


def noted_clips(folder: Path) -> list[Path]:
    clips = []
    for about in folder.glob(f"{CLIPS}/*/{ABOUT}"):
        with suppress(OSError, ValueError, LookupError):  # a kill cut it short
            clips.append(Path(json.loads(about.read_bytes())["path"]))
    return sorted(clips)


def names_for(folder: Path, clip: Path) -> set[str]:
    return {note.name for note in _notes_of(folder, clip).glob("*.zip")}


def forget_all_but(folder: Path, names: set[str]) -> None:
    for note in folder.glob(f"{CLIPS}/*/*.zip"):
        if note.name not in names:
            note.unlink()
    for notes in folder.glob(f"{CLIPS}/*"):
        if not any(notes.glob("*.zip")):
            shutil.rmtree(notes, ignore_errors=True)


def _notes_of(folder: Path, clip: Path) -> Path:
    return folder / CLIPS / key_of(str(clip.resolve()))
