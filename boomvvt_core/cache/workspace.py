"""A folder that lasts exactly as long as something refers to it."""

import io
import shutil
import uuid
import weakref
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from ..disk_space import writing_to
from ..geometry import Array

CAP_VARIABLE = "BOOMVVT_KEPT_GB"


class Workspace:
    def __init__(self, parent: Path) -> None:
        self.path = parent / f"job-{uuid.uuid4().hex}"
        lock = _lock(self.path)
        with self.writing():
            parent.mkdir(parents=True, exist_ok=True)
            sweep(parent)
            lock.acquire()
            self.path.mkdir()
        self.remove = weakref.finalize(self, _remove, self.path, lock)

    def new_file(self, suffix: str) -> "HeldPath":
        file = self.path / f"{uuid.uuid4().hex}{suffix}"
        path = HeldPath(file)
        path.workspace = self
        weakref.finalize(path, file.unlink, missing_ok=True)
        return path

    def save_array(self, array: Array) -> "HeldPath":
        """Through memory, since NumPy's own writing does not say why it failed."""
        content = io.BytesIO()
        np.save(content, array)
        file = self.new_file(".npy")
        with self.writing():
            Path(file).write_bytes(content.getbuffer())
        return file

    def writing(self) -> AbstractContextManager[None]:
        return writing_to(self.path.parent, f"Free some space there, or lower {CAP_VARIABLE} to shrink this cache")


class HeldPath(str):
    """Keeps its file alive. A VIDEO holds nothing but its path, and core's trim node hands that path on."""

    workspace: Workspace


def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder.with_suffix(".lock"), blocking=False, thread_local=False)


def _remove(folder: Path, lock: BaseFileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)


def sweep(parent: Path) -> None:
    """Remove what a killed process left. A living one holds its lock."""
    for folder in parent.glob("job-*"):
        if folder.is_dir():
            with suppress(Timeout):
                lock = _lock(folder)
                lock.acquire()
                _remove(folder, lock)
