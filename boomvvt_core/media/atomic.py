"""Writing a file so that it is either whole or absent."""

import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from ..disk_space import writing_to


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which becomes `path` if the block succeeds."""
    remove_abandoned(path)
    partial = partial_beside(path)
    try:
        with writing_to(path.parent):
            yield partial
            with partial.open("rb+") as file:
                os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def partial_beside(path: Path) -> Path:
    """A new hidden name, which tells what it is to become and which process writes it."""
    return path.with_name(f"{_prefix(path)}-{os.getpid()}-{uuid.uuid4().hex}.partial")


def remove_abandoned(path: Path) -> None:
    """What killed jobs had written of `path`. In a container, each of them may have had this process's id."""
    for partial in path.parent.glob(f"{_prefix(path)}-*-*.partial"):
        process = int(partial.name.split("-")[1])
        if process != os.getpid() and psutil.pid_exists(process):
            continue
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def _prefix(path: Path) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}"
