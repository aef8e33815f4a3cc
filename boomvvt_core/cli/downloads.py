"""Finding the model files that a job needs, and fetching the missing ones once the user agrees."""

import sys
from pathlib import Path

from ..errors import Refusal
from ..host import files
from ..host.catalogue import ModelFile
from .terminal import say


def obtain(needed: list[ModelFile], agreed: bool) -> dict[ModelFile, Path]:
    found = {file: files.find(file) for file in needed}
    if missing := [file for file, path in found.items() if path is None]:
        rows = [f"  {file.gigabytes:5.1f} GB  {file.licence}  models/{file.folder}  {file.url}" for file in missing]
        listing = "\n".join([f"These models are missing (about {sum(f.gigabytes for f in missing):.1f} GB):", *rows])
        confirm(listing, "put them in those folders of ComfyUI", agreed)
    return {file: path or files.download(file) for file, path in found.items()}


def confirm(listing: str, otherwise: str, agreed: bool) -> None:
    """Refuses, unless the user agrees to download what is listed."""
    if not agreed and not sys.stdin.isatty():
        raise Refusal(f"{listing}\nPass --yes to download them, or {otherwise}.")
    say(listing)
    if not agreed and not _asked("Download them now? [y/N] "):
        raise Refusal(f"Nothing was downloaded. Answer y, or {otherwise}.")


def _asked(question: str) -> bool:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
