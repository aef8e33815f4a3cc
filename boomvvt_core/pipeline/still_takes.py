"""Which stills of an earlier run still stand.

A still is drawn beside or like the others, but it is made from its own frame, the garment and its seed. So it stays
when another keyframe is moved, and the new one is drawn like it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, put_arrays, read_arrays
from ..cache.keys import key_of
from ..garment import Garment
from ..geometry import Box, size_of
from ..masks.sam import Sam
from .keyframes import Keyframes, Patch
from .passes import PassPlanner, uses_sheets
from .still_checks import Fault, Verdict

Seeds = Mapping[int, int | None]  # by frame: a re-roll's, or None for the first take


@dataclass(frozen=True, eq=False)
class Drawn:
    patch: Patch
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class EarlierStills:
    planner: PassPlanner
    garment: Garment
    sam: Sam | None
    cache: Cache

    def recall(self, seeds: Seeds) -> dict[int, Drawn]:
        paths = {frame: self._path(frame, seed) for frame, seed in seeds.items()}
        return {frame: self._read(path) for frame, path in paths.items() if self.cache.has(path)}

    def remember(self, dressed: Keyframes, seeds: Seeds) -> None:
        for frame, seed in seeds.items():
            patch = dressed.dressed[frame]
            verdict = dressed.verdicts[frame]
            arrays = {
                "corner": np.array([patch.box.x, patch.box.y]),
                "pixels": patch.read(),
                "rank": np.array(verdict.rank, float),
                "reasons": np.array([verdict.reason, *verdict.earlier]),
            }
            if not self.cache.has(path := self._path(frame, seed)):
                put_arrays(self.cache, path, arrays)

    def _read(self, path: Path) -> Drawn:
        arrays = read_arrays(path)
        x, y = arrays["corner"].tolist()
        fault, distance = arrays["rank"].tolist()
        reason, *earlier = arrays["reasons"].tolist()
        patch = Patch.on_disk(Box(x, y, *size_of(arrays["pixels"])), arrays["pixels"], self.cache.workspace)
        return Drawn(patch, Verdict(Fault(int(fault)), distance, reason, tuple(earlier)))

    def _path(self, frame: int, seed: int | None) -> Path:
        before = self.planner.keyframes
        subject = before.subject
        people = subject.skeleton(frame), subject.others[frame : frame + 1]
        return self.cache.path_for("still", self._job, frame, before.picture(frame), people, before.region[frame], seed)

    @cached_property
    def _job(self) -> str:
        planner = self.planner
        config = planner.config
        keyframes = planner.keyframes
        # The rest are meant to match a still of the user's own.
        own = [keyframes.dressed[frame].key for frame in sorted(keyframes.own) if frame not in keyframes.next_to_dress]
        checks = config.crop_photo, config.check_stills, config.retries, self.sam and self.sam.file
        editor = planner.editor.cache_key(config), uses_sheets(planner.editor, config), config.seed
        return key_of(code_key("pipeline.keyframe_edit"), editor, self.garment, planner.category, own, checks)
