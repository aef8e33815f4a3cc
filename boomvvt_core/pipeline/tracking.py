"""The old garment through a window of the source, and the new one through what the model made of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, cached_arrays
from ..geometry import Array
from ..masks.edit_area import EditArea
from ..masks.tracker import Tracker
from ..models.base import WindowRequest
from ..progress import Progress, counted


@dataclass(frozen=True, eq=False)
class Reference:
    """A window's reference beside its source, with SAM's masks of the two garments, or else the pose's."""

    source: Array
    still: Array
    old: Array
    new: Array


@dataclass(frozen=True, eq=False)
class Tracks:
    old: Array  # [new frames, H, W] bool
    new: Array


@dataclass(frozen=True, eq=False)
class WindowTracker:
    tracker: Tracker
    area: EditArea
    cache: Cache
    progress: Progress

    def cache_key(self, request: WindowRequest) -> Any:
        return code_key("pipeline.tracking"), self.tracker.file, self._seeds(request)

    def __call__(self, request: WindowRequest, made: Array, reference: Reference | None) -> Tracks | None:
        """None if SAM found no garment to start from."""
        overlap = len(request.overlap)
        seeds = self._seeds(request)
        if reference and reference.new.any():
            seeds = {index: (old, self._find(reference, made[overlap + index])) for index, (old, _) in seeds.items()}
        seeds = {index: (old, new) for index, (old, new) in seeds.items() if old.any() and new.any()}
        if not seeds:
            return None
        old = self._track(request.source[overlap:], {index: old for index, (old, _) in seeds.items()}, "old")
        new = self._track(made[overlap:], {index: new for index, (_, new) in seeds.items()}, "new")
        return Tracks(old, new)

    def _seeds(self, request: WindowRequest) -> dict[int, tuple[Array, Array]]:
        """By new frame of the window."""
        size = self.area.subject.size
        frames = request.frames[len(request.overlap) :]
        return {
            frame - frames[0]: (request.view.mask(old, size), request.view.mask(new, size))
            for frame, (old, new) in self.area.seeds.items()
            if frame in frames
        }

    def _find(self, reference: Reference, picture: Array) -> Array:
        def find() -> dict[str, Array]:
            return {"mask": self.tracker.find(reference.still, reference.new, picture)}

        key = code_key("masks.tracker"), self.tracker.file, reference, picture
        return cached_arrays(self.cache, key, find)["mask"]

    def _track(self, pictures: Array, seeds: dict[int, Array], which: str) -> Array:
        def follow() -> dict[str, Array]:
            masks = np.zeros(pictures.shape[:3], bool)
            stage = f"Tracking the {which} garment"
            for index, mask in counted(self.tracker.follow(pictures, seeds), len(masks), stage, self.progress):
                masks[index] = mask
            return {"bits": np.packbits(masks, 2)}

        key = code_key("masks.tracker"), self.tracker.file, pictures, seeds
        return np.unpackbits(cached_arrays(self.cache, key, follow)["bits"], 2, pictures.shape[2]).view(bool)
