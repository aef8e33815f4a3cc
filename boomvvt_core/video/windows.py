"""Cutting a clip into windows that each hold a keyframe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import Refusal
from ..geometry import Array
from .frames import SIDE_MULTIPLE, padded_length, slot_of
from .layout import Layout

QUADRATIC_FROM = 27_800  # tokens at which attention costs as much as the rest of Wan-Animate
SEAM = 10_000  # in tokens' worth of work. A seam is a risk, so it must save a fifth of a small window's cost

Areas = Callable[[range], Array]  # the pixels of the box that each leading part of those frames needs


@dataclass(frozen=True)
class Window:
    new: range  # the frames that it makes
    guidance: int  # finished frames before them, which it continues from
    keyframes: tuple[int, ...]  # the first is the reference

    @property
    def frames(self) -> range:
        return range(self.new.start - self.guidance, self.new.stop)

    @property
    def length(self) -> int:
        """As sampled, with padding."""
        return padded_length(len(self.frames))


def plan_windows(parts: Sequence[range], keyframes: Sequence[int], layout: Layout, areas: Areas) -> list[Window]:
    """The cheapest windows for one unbroken appearance: long ones, unless the person travels.

    No window's new frames cross from one of its `parts` to the next. `keyframes` are in order of preference.
    """
    windows = []
    for part in parts:
        own = [frame for frame in keyframes if frame in part]
        for new in _cheapest(part, set(own), parts[0].start, layout, areas):
            guidance = _guidance(new.start - parts[0].start, layout)
            windows.append(Window(new, guidance, tuple(frame for frame in own if frame in new)))
    return windows


def _guidance(finished: int, layout: Layout) -> int:
    return layout.guidance if finished >= layout.guidance else min(finished, 1)


def _cheapest(part: range, keyframes: set[int], opening: int, layout: Layout, areas: Areas) -> list[range]:
    slots = np.array([slot_of(last) + 1 for last in range(layout.window)])
    reached: dict[int, tuple[float, int]] = {part.start: (0, part.start)}  # frame: cost so far, start of its window
    for start in part:
        if start not in reached:
            continue
        first, has_keyframe = start - _guidance(start - opening, layout), False
        longest = range(first, min(first + layout.window, part.stop))
        tokens = slots[: len(longest)] * areas(longest) / SIDE_MULTIPLE**2
        costs = (SEAM + tokens * (1 + tokens / QUADRATIC_FROM)).tolist()
        for last in range(start, longest.stop):
            has_keyframe = has_keyframe or last in keyframes
            cost = reached[start][0] + costs[last - first]
            if has_keyframe and (last + 1 not in reached or cost < reached[last + 1][0]):
                reached[last + 1] = cost, start
    if part.stop not in reached:
        raise Refusal(
            f"Frames {part.start} to {part.stop - 1} have too few keyframes for windows of {layout.window} frames. "
            f"Set `window` on the keyframes node to {layout.window}."
        )
    spans, stop = [], part.stop
    while stop > part.start:
        spans.append(range(reached[stop][1], stop))
        stop = spans[-1].start
    return spans[::-1]
