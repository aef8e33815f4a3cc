"""Cutting a clip into windows that each hold a keyframe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import UserError
from ..geometry import Array
from ..models.base import WindowSpec

SEAM = 10_000  # in tokens' worth of work. A seam is a risk, so it must save a fifth of a small window's cost

Areas = Callable[[range], Array]  # the pixels of the box that each leading part of those frames needs


@dataclass(frozen=True)
class Window:
    new: range  # the frames that it makes
    overlap: int  # finished frames before them, which it continues from
    keyframes: tuple[int, ...]  # those among its new frames, in order of preference

    @property
    def frames(self) -> range:
        return range(self.new.start - self.overlap, self.new.stop)


def plan_windows(parts: Sequence[range], keyframes: Sequence[int], spec: WindowSpec, areas: Areas) -> list[Window]:
    """The cheapest windows for one unbroken appearance: long ones, unless the person travels.

    No window's new frames cross from one of its `parts` to the next. `keyframes` are in order of preference.
    """
    windows = []
    for part in parts:
        own = [frame for frame in keyframes if frame in part]
        for new in _cheapest(part, set(own), parts[0].start, spec, areas):
            overlap = _overlap(new.start - parts[0].start, spec)
            windows.append(Window(new, overlap, tuple(frame for frame in own if frame in new)))
    return windows


def _overlap(finished: int, spec: WindowSpec) -> int:
    return spec.overlap if finished >= spec.overlap else min(finished, 1)


def _cheapest(part: range, keyframes: set[int], opening: int, spec: WindowSpec, areas: Areas) -> list[range]:
    slots = np.array([spec.geometry.latents(last + 1) for last in range(spec.length)])
    reached: dict[int, tuple[float, int]] = {part.start: (0, part.start)}  # frame: cost so far, start of its window
    for start in part:
        if start not in reached:
            continue
        first = start - _overlap(start - opening, spec)
        has_keyframe = False
        longest = range(first, min(first + spec.length, part.stop))
        tokens = slots[: len(longest)] * areas(longest) / spec.geometry.size_multiple**2
        costs = (SEAM + tokens * (1 + tokens / spec.quadratic_from)).tolist()
        for last in range(start, longest.stop):
            has_keyframe = has_keyframe or last in keyframes
            cost = reached[start][0] + costs[last - first]
            if has_keyframe and (last + 1 not in reached or cost < reached[last + 1][0]):
                reached[last + 1] = cost, start
    if part.stop not in reached:
        raise UserError(
            f"Frames {part.start} to {part.stop - 1} have too few keyframes for windows of {spec.length} frames. "
            f"Set `window` on the keyframes node to {spec.length}."
        )
    spans = []
    stop = part.stop
    while stop > part.start:
        spans.append(range(reached[stop][1], stop))
        stop = spans[-1].start
    return spans[::-1]
