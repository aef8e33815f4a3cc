"""Cutting a clip into windows that each hold a keyframe."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import Refusal
from .frames import padded_length, slot_of
from .layout import Layout

PER_WINDOW = 1000  # outweighs any saving from shorter windows, since every seam is a risk
QUADRATIC_FROM = 15  # the number of slots at which attention costs as much as the rest of the model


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


def plan_windows(parts: Sequence[range], keyframes: Sequence[int], layout: Layout) -> list[Window]:
    """The fewest and cheapest windows for one unbroken appearance.

    No window's new frames cross from one of its `parts` to the next. `keyframes` are in order of preference.
    """
    windows = []
    for part in parts:
        own = [frame for frame in keyframes if frame in part]
        for new in _cheapest(part, set(own), parts[0].start, layout):
            guidance = _guidance(new.start - parts[0].start, layout)
            windows.append(Window(new, guidance, tuple(frame for frame in own if frame in new)))
    return windows


def _guidance(finished: int, layout: Layout) -> int:
    return layout.guidance if finished >= layout.guidance else min(finished, 1)


def _cheapest(part: range, keyframes: set[int], opening: int, layout: Layout) -> list[range]:
    costs = [PER_WINDOW + s + s * s / QUADRATIC_FROM for s in (slot_of(last) + 1 for last in range(layout.window))]
    reached: dict[int, tuple[float, int]] = {part.start: (0, part.start)}  # frame: cost so far, start of its window
    for start in part:
        if start not in reached:
            continue
        first, has_keyframe = start - _guidance(start - opening, layout), False
        for last in range(start, min(first + layout.window, part.stop)):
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
