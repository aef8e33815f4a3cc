"""SAM and the tracker, which ComfyUI does not manage: read from disk once, and on the card only when needed."""

import weakref
from pathlib import Path
from typing import Any, TypeVar

import torch

from ..cache.keys import key_of
from ..geometry import Array
from ..masks.sam import Sam
from ..masks.tracker import Tracker
from . import startup

CPU = torch.device("cpu")
SAM_ACTIVATIONS = 3 * 2**30  # three copies of the scores of ViT-B's global attention, and a little more
Helper = TypeVar("Helper", bound="VisitingSam | Tracker")
# Every node has a pipeline of its own. One that has ended leaves its helpers here, in RAM, for the next.
_SPARE: dict[type, tuple[str, Any]] = {}


class VisitingSam(Sam):
    """It may run between two passes of a diffusion model, in the room that their activations have left."""

    def look_at(self, picture: Array) -> None:
        weights = sum(weight.nbytes for weight in self.predictor.model.parameters())
        self.to(startup.helper_device(SAM_ACTIVATIONS + weights))
        super().look_at(picture)

    def to(self, device: torch.device) -> None:
        self.predictor.model.to(device)


class HelperNetworks:
    """One pipeline's. No two pipelines hold the same one, since SAM remembers the picture that it last looked at."""

    def __init__(self) -> None:
        self._held: dict[type, tuple[str, Any]] = {}
        weakref.finalize(self, _hand_on, self._held).atexit = False

    def sam(self, path: Path) -> Sam:
        return self._get(VisitingSam, path)

    def tracker(self, path: Path) -> Tracker:
        """It is small, and stays beside the video model."""
        tracker = self._get(Tracker, path)
        tracker.to(startup.helper_device())
        return tracker

    def leave_the_card(self) -> None:
        _move_to_ram(self._held)

    def release(self) -> None:
        self._held.clear()

    def _get(self, kind: type[Helper], path: Path) -> Helper:
        key = key_of(str(path), path.stat().st_mtime_ns if path.is_file() else None)
        held = self._held.get(kind) or _SPARE.pop(kind, None)
        if held is None or held[0] != key:
            held = key, kind(path, CPU)
        self._held[kind] = held
        return held[1]


def _move_to_ram(held: dict[type, tuple[str, Any]]) -> None:
    for _, helper in held.values():
        helper.to(CPU)


def _hand_on(held: dict[type, tuple[str, Any]]) -> None:
    _move_to_ram(held)
    _SPARE.update(held)
