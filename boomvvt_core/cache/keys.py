"""Naming a piece of work after all that affects it."""

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

LARGEST_READ = 2**29  # bytes; a larger file is known by its name, size and time


def key_of(*parts: Any) -> str:
    """From plain values, arrays, dataclasses and collections of them. A Path stands for its file's content."""
    digest = hashlib.sha256()
    for piece in _pieces(parts):
        digest.update(piece)
    return digest.hexdigest()[:40]


def content_key(path: Path) -> str:
    """As `key_of`, but by content however large the file is, so that a copy or a new date changes nothing."""
    if path.stat().st_size <= LARGEST_READ:
        return key_of(path)
    return _digest(path).hex()[:40]


def _pieces(value: Any) -> Iterator[Any]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value)
    elif isinstance(value, Path) and value.is_dir():
        yield from _pieces({file.name: file for file in sorted(value.glob("[!.]*")) if file.is_file()})
    elif isinstance(value, Path):
        status = value.stat()
        yield _file_key(value.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    elif isinstance(value, bytes):
        yield hashlib.sha256(value).digest()
    elif is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in fields(value)})
    elif isinstance(value, list | tuple | dict):
        yield f"[{len(value)}:".encode()
        for item in value.items() if isinstance(value, dict) else value:
            yield from _pieces(item)
    elif value is None or isinstance(value, str | int | float | range | Fraction | Enum | np.generic):
        yield f"{value!r};".encode()
    else:
        raise TypeError(f"a {type(value).__name__} cannot be part of a key")


@lru_cache(4096)
def _file_key(path: Path, size: int, modified: int, _touched: int) -> bytes:
    if size > LARGEST_READ:
        return repr((path.name, size, modified)).encode()
    return _digest(path)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
