"""Which windows of an earlier run still stand.

A window's pixels depend a little on everything: on the window before it, and through the edit area on every still.
But it is made from its own frames, stills and seed, and stays for as long as those do.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, put_arrays, read_arrays
from ..cache.keys import key_of
from ..config import TryOnConfig
from ..geometry import Box, View
from ..masks.edit_area import CONTEXT, EditArea
from ..models.base import WindowSpec
from .boxes import at_most, plan_view
from .keyframes import Keyframes
from .planning import Plan
from .references import stills_of
from .windows import Window


@dataclass(frozen=True)
class Take:
    """One sampling of a window. One that is `joined` continues from a redo with the same seed."""

    window: Window
    seed: int
    joined: bool = False


@dataclass(frozen=True)
class Stored:
    """The cache's keys for a take, and for the take that it continues from, if any."""

    crops: str
    follows: str = ""


@dataclass(frozen=True, eq=False)
class EarlierTakes:
    keyframes: Keyframes
    area: EditArea
    spec: WindowSpec
    config: TryOnConfig
    cache: Cache
    models: Any  # a key for all that samples and finishes a window

    def steadied(self, fresh: Plan) -> Plan:
        """The windows and boxes of the last run that shared a still with this one, as far as they still serve."""
        stills = list(self._stills.items())
        paths = [self.cache.path_for("plan", self._framing, each) for each in (stills, *stills)]
        earlier: list[list[int]] = next(
            (read_arrays(path)["rows"].tolist() for path in paths if self.cache.has(path)), []
        )
        planned = self._replanned(earlier, fresh)
        rows = [
            [w.new.start, w.new.stop, w.overlap, v.box.x, v.box.y, *v.box.size, *v.size] for w, v in planned.items()
        ]
        for path in paths:
            put_arrays(self.cache, path, {"rows": np.array(rows)})
        return planned

    def recall(self, take: Take, planned: Plan) -> Stored | None:
        note = self.cache.path_for(self._made_from(take, planned))
        if not self.cache.has(note):
            return None
        keys = read_arrays(note)["keys"].tolist()
        is_whole = all(self.cache.has(self.cache.path_for(key)) for key in keys if key)
        return Stored(*keys) if is_whole else None

    def remember(self, take: Take, planned: Plan, stored: Stored) -> None:
        note = self.cache.path_for(self._made_from(take, planned))
        put_arrays(self.cache, note, {"keys": np.array([stored.crops, stored.follows])})

    def _replanned(self, rows: list[list[int]], fresh: Plan) -> Plan:
        views = {}
        for start, stop, overlap, x, y, w, h, width, height in rows:
            new = range(start, stop)
            window = Window(new, overlap, tuple(frame for frame in self.area.envelopes if frame in new))
            views[window] = View(Box(x, y, w, h), (width, height))
        windows = views if views and all(window.keyframes for window in views) else fresh
        return {window: self._view(window, views.get(window), fresh) for window in windows}

    def _view(self, window: Window, earlier: View | None, fresh: Plan) -> View:
        """The earlier one, while it leaves the garment half of its usual context."""
        if earlier is None or earlier == fresh.get(window):
            return fresh[window]
        subject = self.area.subject
        needed = self.area.bounds(window.frames).clipped(subject.size)
        slack = CONTEXT / 2 * subject.torso[window.frames].max()
        if Box.around(earlier.box.corners, slack).holds(needed):
            return earlier
        megapixels = self.config.megapixels * self.spec.area_share
        return at_most(plan_view(needed, subject.size, megapixels, self.spec, None), self.spec)

    def _made_from(self, take: Take, planned: Plan) -> Any:
        window = take.window
        area = self.area
        span = slice(window.frames.start, window.frames.stop)
        stills = {frame: self._stills[frame] for frame in stills_of(self.keyframes, window)}
        envelopes = [area.envelopes[frame] for frame in (*sorted(window.keyframes), *stills)]
        seeds = [area.seeds.get(frame) for frame in sorted(window.keyframes)]
        keep = area.keep if area.keep is None or len(area.keep) == 1 else area.keep[span]
        masks = area.region[span], keep if keep is not None and keep.any() else None, envelopes, seeds
        # It can be led into only by a window with the box of the one that it continued from.
        before = window_before(planned).get(window)
        place = window.frames, sorted(window.keyframes), planned[window], before and (before.new, planned[before])
        code = code_key("pipeline.window_frames")
        return "take", code, self.models, self._framing, place, stills, masks, take.seed, take.joined

    @cached_property
    def _stills(self) -> dict[int, str]:
        return {frame: patch.key for frame, patch in sorted(self.keyframes.dressed.items())}

    @cached_property
    def _framing(self) -> str:
        """All but the masks and keyframes that a plan is made from."""
        subject = self.keyframes.subject
        people = subject.points, subject.torso, subject.others, subject.cuts
        settings = replace(self.spec, controls=None, steps=1), self.config.megapixels, self.config.whole_frame
        return key_of(code_key("pipeline.planning"), self.keyframes.clip.identity, people, settings)


def window_before(planned: Plan) -> dict[Window, Window]:
    """For those that continue from one."""
    return {window: before for before, window in pairwise(planned) if window.overlap}
