"""Finished pieces of work, one file each, found again by key.

What a living job or node output uses is held, and never evicted. The rest is cut down to a cap, oldest use first.
"""

import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from ..errors import UserError
from ..geometry import Array
from .keys import key_of
from .workspace import CAP_VARIABLE, Workspace, sweep

USUAL_CAP = 20  # GB
ENTRIES = "kept"  # the subfolder that users already have, so that the cap also clears what is in it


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

    def path_for(self, *parts: Any) -> Path:
        """Where the work that `parts` describe is, or will be. It is held from now on."""
        path = self.folder / ENTRIES / f"{key_of(parts)}.zip"
        with self.workspace.writing(), self._lock:
            (self.workspace.path / f"{path.stem}.held").touch()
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
        with self._lock:
            sweep(self.folder)
            held = {marker.stem for marker in self.folder.glob("job-*/*.held")}
            idle = {path: path.stat() for path in entries_in(self.folder) if path.stem not in held}
            size = 0
            for path in sorted(idle, key=lambda path: -idle[path].st_mtime_ns):
                if (size := size + idle[path].st_size) > self.cap:
                    path.unlink()
        self._trimmed = True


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
