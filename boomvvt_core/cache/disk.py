"""Finished pieces of work, one file each, found again by key.

What a living job or node output uses is held, and never evicted. The rest is cut down to a cap, oldest use first.
"""

import copy
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock

from ..errors import UserError
from ..geometry import Array
from .clips import forget_all_but, names_for, note_entry, noted_clips
from .keys import key_of
from .workspace import CAP_VARIABLE, Workspace, sweep

USUAL_CAP = 20  # GB
ENTRIES = "kept"  # the subfolder that users already have, so that the cap also clears what is in it
PANELS = "panels"  # the subfolder with the frames that the nodes show


def cap_in_bytes() -> float:
    text = os.environ.get(CAP_VARIABLE) or str(USUAL_CAP)
    try:
        if not (gigabytes := float(text)) >= 0:
            raise ValueError
    except ValueError:
        raise UserError(f"{CAP_VARIABLE} is '{text}'. Set it to a number of gigabytes, such as {USUAL_CAP}.") from None
    return gigabytes * 1e9


def entries_in(folder: Path) -> list[Path]:
    return list((folder / ENTRIES).glob("*.zip"))


def bytes_in(folder: Path, clip: Path | None = None) -> int:
    """Of that clip's entries, or of all."""
    size = 0
    for path in entries_in(folder) if clip is None else (folder / ENTRIES / name for name in names_for(folder, clip)):
        with suppress(FileNotFoundError):  # not made yet, or just evicted
            size += path.stat().st_size
    return size


def bytes_by_clip(folder: Path) -> dict[Path, int]:
    """Work on a garment's photo counts for each clip that it was put on."""
    return {clip: size for clip in noted_clips(folder) if (size := bytes_in(folder, clip))}


class Cache:
    """One job's hold on the cache. Jobs in other processes may share the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cap = cap_in_bytes()
        self.workspace = Workspace(folder)
        with self.workspace.writing():
            (folder / ENTRIES).mkdir(exist_ok=True)
        self._lock = FileLock(folder / f"{ENTRIES}.lock")
        self._trimmed = False
        self._clip: Path | None = None

    def for_clip(self, source: Any) -> Self:
        """The same hold, which also notes its work as that clip's, if the clip is a file."""
        noting = copy.copy(self)
        noting._clip = Path(source) if isinstance(source, str) else None
        return noting

    def path_for(self, *parts: Any) -> Path:
        """Where the work that `parts` describe is, or will be. It is held from now on."""
        path = self.folder / ENTRIES / f"{key_of(parts)}.zip"
        with self.workspace.writing(), self._lock:
            (self.workspace.path / f"{path.stem}.held").touch()
            if self._clip:
                note_entry(self.folder, self._clip, path)
            if path.exists():
                path.touch()
        return path

    def has(self, path: Path) -> bool:
        """A damaged entry counts as absent, and is made again."""
        try:
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
        except (FileNotFoundError, zipfile.BadZipFile, zlib.error):
            return False

    def put(self, path: Path, write: Callable[[Path], None]) -> None:
        # Not at the start, where it could evict what a resumed job has yet to claim.
        if not self._trimmed:
            self.trim()
        partial = self.workspace.new_file(".zip")
        with self.workspace.writing():
            write(Path(partial))
        Path(partial).replace(path)

    def finish(self) -> None:
        """After the last use of everything. A job that is cancelled does not call this, and so loses nothing."""
        self.workspace.remove()
        self.trim()

    def trim(self) -> None:
        self._cut_down(self.cap)
        self._trimmed = True

    def clear(self, clip: Path | None = None) -> None:
        """That clip's entries, or all. Those that a running job holds stay."""
        self._cut_down(-1, None if clip is None else names_for(self.folder, clip))
        shutil.rmtree(self.folder / PANELS, ignore_errors=True)

    def _cut_down(self, cap: float, names: set[str] | None = None) -> None:
        with self._lock:
            sweep(self.folder)
            held = {f"{marker.stem}.zip" for marker in self.folder.glob("job-*/*.held")}
            sized = {path: path.stat() for path in entries_in(self.folder) if names is None or path.name in names}
            size = 0
            for path in sorted(sized, key=lambda path: -sized[path].st_mtime_ns):
                if path.name not in held and (size := size + sized[path].st_size) > cap:
                    path.unlink()
            if size > cap:
                forget_all_but(self.folder, held | {path.name for path in entries_in(self.folder)})


def cached_arrays(cache: Cache | None, parts: Any, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    if cache is None:
        return make()
    path = cache.path_for(parts)
    if not cache.has(path):
        put_arrays(cache, path, make())
    return read_arrays(path)


def put_arrays(cache: Cache, path: Path, arrays: dict[str, Any]) -> None:
    def write(partial: Path) -> None:
        with partial.open("wb") as file:
            np.savez_compressed(file, **arrays)

    cache.put(path, write)


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as arrays:
        return dict(arrays)
