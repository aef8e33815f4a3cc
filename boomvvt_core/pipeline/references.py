"""The still that a window is given as its reference. It may lie anywhere in the clip."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..config import Category
from ..geometry import Array, View
from ..keyframes.views import FITTEST
from ..masks.edit_area import EditArea
from ..pose.keypoints import ANKLES, HIPS, KNEES, SHOULDERS
from ..spans import nearest_to, split
from .keyframes import BY_HAND, Keyframes
from .tracking import Reference
from .windows import Window

PROFILE = 0.5  # of a square view
# In shares of a square view, what each of these is worth giving up.
SPOILED = 0.3  # a fade, a blur or an unsure pose
OUT_OF_FRAME = 0.3  # a part of the garment that the window shows
OTHER_SHOT = 0.15  # whose light and framing may differ
LEAST_SHOWN = 0.2  # the least of the garment, against the most
ELSEWHERE = 0.05  # outside the window
LEVELS = {  # down the garment
    Category.UPPER: [SHOULDERS, HIPS],
    Category.LOWER: [HIPS, KNEES, ANKLES],
    Category.FULL: [SHOULDERS, HIPS, KNEES, ANKLES],
    Category.OUTER: [SHOULDERS, HIPS, KNEES],
}


def reference_of(keyframes: Keyframes, frames: range) -> int:
    """The one that shows their side most squarely. A still of the user's own comes before any other."""
    return _best(keyframes, keyframes.stills, frames, near=True)


def stills_of(keyframes: Keyframes, window: Window) -> list[int]:
    """Those that the window is made from."""
    return sorted({reference_of(keyframes, window.new), *(f for f in window.keyframes if f in keyframes.dressed)})


def with_references_only(keyframes: Keyframes, also: Collection[int] = ()) -> Keyframes:
    """For a video model that takes no other still: one for each side, and more only if that is partly out of frame."""
    subject = keyframes.subject
    by_hand = [frame for frame, reason in keyframes.reasons.items() if reason == BY_HAND]
    kept = {*keyframes.dressed, *by_hand}
    for appearance in subject.appearances():
        for side in subject.sides(appearance):
            own = [frame for frame in keyframes.frames if frame in side]
            for frames in nearest_to(own, side):
                best = _best(keyframes, keyframes.frames, frames, near=False)
                if not any(_serves_as_well(keyframes, still, best, frames) for still in kept):
                    kept.add(best)
    return replace(keyframes, spare=frozenset(keyframes.frames) - kept - set(also))


def reference_picture_of(keyframes: Keyframes, area: EditArea, window: Window, view: View) -> Array:
    frame = reference_of(keyframes, window.new)
    return _view_of(frame, area, window, view).picture(keyframes.picture(frame))


def reference_with_masks(keyframes: Keyframes, area: EditArea, window: Window, view: View) -> Reference:
    frame = reference_of(keyframes, window.new)
    view = _view_of(frame, area, window, view)
    source = view.picture(keyframes.source(frame))
    still = view.picture(keyframes.picture(frame))
    if frame in area.seeds:
        old, new = (view.mask(mask, area.subject.size) for mask in area.seeds[frame])
        return Reference(source, still, old, new)
    return Reference(source, still, *area.rough_cloth(frame, view, source, still))


def _best(keyframes: Keyframes, among: list[int], frames: range, near: bool) -> int:
    subject = keyframes.subject
    squareness = _squareness(keyframes, frames)
    shot = next(span for span in split(range(len(subject)), subject.cuts) if frames.start in span)
    most_shown = max(keyframes.capacity[keyframes.frames].max(), 1e-6)
    shown = _in_frame(keyframes, frames[len(frames) // 2])

    def merit(frame: int) -> float:
        value = squareness[frame] - LEAST_SHOWN * (1 - keyframes.capacity[frame] / most_shown)
        if keyframes.fit[frame] < FITTEST:
            value -= SPOILED
        if (shown & ~_in_frame(keyframes, frame)).any():
            value -= OUT_OF_FRAME
        if near and frame not in shot:
            value -= OTHER_SHOT
        if near and frame not in frames:
            value -= ELSEWHERE
        return float(value)

    least = min(PROFILE, squareness[frames].max())
    of_this_side = [frame for frame in among if squareness[frame] >= least]
    own = [frame for frame in of_this_side if frame in keyframes.own]
    return max(own or of_this_side or among, key=merit)


def _serves_as_well(keyframes: Keyframes, still: int, best: int, frames: range) -> bool:
    squareness = _squareness(keyframes, frames)
    lacking = _in_frame(keyframes, frames[len(frames) // 2]) & _in_frame(keyframes, best) & ~_in_frame(keyframes, still)
    return bool(squareness[still] >= min(PROFILE, squareness[best]) and not lacking.any())


def _squareness(keyframes: Keyframes, frames: range) -> Array:
    """[N]: how squarely each frame of the clip shows the side that these do."""
    facing = keyframes.subject.facing
    return np.minimum(-facing if facing[frames].mean() < 0 else facing, 1)


def _in_frame(keyframes: Keyframes, frame: int) -> Array:
    """For each level of the garment."""
    joints = keyframes.subject.skeleton(frame).joints[LEVELS[keyframes.category]]
    inside = np.asarray(((joints >= 0) & (joints < keyframes.subject.size)).all(axis=2))
    return np.asarray(inside.any(axis=1))


def _view_of(frame: int, area: EditArea, window: Window, view: View) -> View:
    """With the person at the size that they have in the window, unless the garment or the head would then be cut."""
    if frame in window.new:
        return view
    subject = area.subject
    needed = area.bounds(range(frame, frame + 1)).clipped(subject.size)
    scale = subject.torso[frame] / np.median(subject.torso[window.new])
    scale = min(scale, *np.divide(subject.size, view.box.size))
    size = max(round(view.box.w * scale), needed.w), max(round(view.box.h * scale), needed.h)
    return View.holding(needed.regrown(size, subject.size), view.size, subject.size)
