"""What the panels show, on disk, so that it outlasts a reload and a restart."""

import json
from pathlib import Path
from typing import Any

from PIL import Image

from ..boomvvt_core.cache.disk import PANELS
from ..boomvvt_core.cache.keys import key_of
from ..boomvvt_core.geometry import Array
from ..boomvvt_core.host import startup
from ..boomvvt_core.media.atomic import write_atomically
from .signatures import signatures_of

FORMAT_VERSION = 1
CAP = 1e9  # bytes
NAME = r"[0-9a-f]{40}\.(jpg|mp4|npy)"
Shown = dict[str, Any]


def folder() -> Path:
    path = Path(startup.cache_folder()) / PANELS
    path.mkdir(parents=True, exist_ok=True)
    return path


def path_for(suffix: str, *parts: Any) -> Path:
    return folder() / f"{key_of(FORMAT_VERSION, *parts)}{suffix}"


def save_picture(picture: Array) -> str:
    path = path_for(".jpg", picture)
    Image.fromarray(picture).save(path, quality=90)
    return path.name


def show(hidden: Any, shown: Shown) -> dict[str, list[Shown]]:
    """Store the running node's panel, also as the latest of its family. Returns it as the node's `ui`."""
    signatures = signatures_of(hidden)
    for key in (signatures.of(hidden.unique_id), signatures.family(hidden.unique_id)):
        write(key, shown)
    _trim()
    return {"boomvvt": [shown]}


def write(key: Any, value: Any) -> None:
    write_atomically(path_for(".json", key), json.dumps(value).encode())


def read(key: Any) -> Any:
    path = path_for(".json", key)
    return json.loads(path.read_bytes()) if path.exists() else None


def _trim() -> None:
    files = {path: path.stat() for path in folder().iterdir()}
    size = 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
        if size > CAP:
            path.unlink(missing_ok=True)
        size += files[path].st_size
