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

from ..errors import Refusal
from ..geometry import Array
from .keys import code_key, key_of
from .workspace import Workspace, sweep

CAP_VARIABLE, USUAL_CAP = "BOOMVVT_KEPT_GB", 20


def cap_in_bytes() -> float:
    text = os.environ.get(CAP_VARIABLE) or str(USUAL_CAP)
    try:
        if not (gigabytes := float(text)) >= 0:
            raise ValueError
    except ValueError:
        raise Refusal(f"{CAP_VARIABLE} is '{text}'. Set it to a number of gigabytes, such as {USUAL_CAP}.") from None
    return gigabytes * 1e9


def entries_in(work_folder: Path) -> list[Path]:
    return list((work_folder / "kept").glob("*.zip"))


class Store:
    """One job's hold on the work folder. Jobs in other processes may share the folder."""

    def __init__(self, work_folder: Path) -> None:
        self.folder, self.cap, self.workspace = work_folder, cap_in_bytes(), Workspace(work_folder)
        (work_folder / "kept").mkdir(exist_ok=True)
        self._lock, self._trimmed = FileLock(work_folder / "kept.lock"), False

    def place(self, *parts: Any) -> Path:
        """Where the work that `parts` describe is, or will be. It is held from now on."""
        path = self.folder / "kept" / f"{key_of(code_key(), parts)}.zip"
        with self._lock:
            (self.workspace.path / f"{path.stem}.held").touch()
            if path.exists():
                path.touch()
        return path

    def has(self, place: Path) -> bool:
        """A damaged entry counts as absent, and is made again."""
        try:
            with zipfile.ZipFile(place) as archive:
                return archive.testzip() is None
        except (FileNotFoundError, zipfile.BadZipFile, zlib.error):
            return False

    def put(self, place: Path, write: Callable[[Path], None]) -> None:
        # Not at the start, where it could evict what a resumed job has yet to claim.
        if not self._trimmed:
            self.trim()
        partial = self.workspace.new_file(".zip")
        write(Path(partial))
        Path(partial).replace(place)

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


def kept_arrays(store: Store | None, parts: Any, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    if store is None:
        return make()
    if not store.has(place := store.place(parts)):
        put_arrays(store, place, make())
    return read_arrays(place)


def put_arrays(store: Store, place: Path, arrays: dict[str, Any]) -> None:
    def write(path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, **arrays)

    store.put(place, write)


def read_arrays(place: Path) -> dict[str, Array]:
    with np.load(place) as arrays:
        return dict(arrays)
