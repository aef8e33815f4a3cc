"""Asking before anything is downloaded."""

import sys
from collections.abc import Iterable
from pathlib import Path

from ..errors import UserError
from ..host import model_files
from ..host.model_files import Consent, ModelFile
from .terminal import say


def consent(agreed: bool) -> Consent:
    def ask(missing: list[ModelFile]) -> bool:
        confirm(model_files.listing(missing), "put them in those folders of ComfyUI", agreed)
        return True

    return ask


def fetch(needed: Iterable[ModelFile], agreed: bool) -> dict[ModelFile, Path]:
    return model_files.obtain(needed, consent(agreed))


def confirm(listing: str, otherwise: str, agreed: bool) -> None:
    """Refuses, unless the user agrees to download what is listed."""
    if not agreed and not sys.stdin.isatty():
        raise UserError(f"{listing}\nPass --yes to download them, or {otherwise}.")
    say(listing)
    if not agreed and not _asked("Download them now? [y/N] "):
        raise UserError(f"Nothing was downloaded. Answer y, or {otherwise}.")


def _asked(question: str) -> bool:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
