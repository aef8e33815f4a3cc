"""The layouts that calibration has found, by the hash of the LoRA's file, for every ComfyUI of this user."""

import hashlib
import json
from pathlib import Path

from ...errors import UserError
from ...host.lora_keys import LoraFile
from ...host.startup import config_folder
from ...media.atomic import write_atomically
from .layout import Layout, from_metadata


def remember(lora: LoraFile, layout: Layout) -> Path:
    _folder().mkdir(parents=True, exist_ok=True)
    write_atomically(note := _note(lora), json.dumps(layout.to_metadata()).encode())
    return note


def recall(lora: LoraFile) -> Layout | None:
    if lora.path is None or not _folder().is_dir() or not (note := _note(lora)).is_file():
        return None
    try:
        return from_metadata(json.loads(note.read_bytes()), str(note))
    except (ValueError, TypeError):
        raise UserError(f"{note} is damaged. Delete it, and run `boomvvt calibrate` again.") from None


def last_change() -> float:
    return _folder().stat().st_mtime if _folder().is_dir() else 0


def _folder() -> Path:
    return config_folder() / "layouts"


def _note(lora: LoraFile) -> Path:
    assert lora.path
    with lora.path.open("rb") as file:
        return _folder() / f"{hashlib.file_digest(file, 'sha256').hexdigest()}.json"
