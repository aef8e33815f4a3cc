"""The dressed keyframe that a window is given as its reference. It may lie anywhere in the clip."""

import numpy as np

from ..geometry import Array, View
from ..keyframes.views import FITTEST
from ..masks.edit_area import EditArea
from ..spans import split
from .keyframes import Keyframes
from .windows import Window

PROFILE = 0.5  # of a square view
# In shares of a square view, what each of these is worth giving up.
SPOILED = 0.3  # a fade, a blur or an unsure pose
OTHER_SHOT = 0.15  # whose light and framing may differ
LEAST_SHOWN = 0.2  # the least of the garment, against the most
ELSEWHERE = 0.05  # outside the window


def reference_of(keyframes: Keyframes, window: Window) -> int:
    """The one that shows the window's side most squarely. A still of the user's own comes before any other."""
    subject = keyframes.subject
    side = -1 if subject.facing[window.new].mean() < 0 else 1
    squareness = np.minimum(side * subject.facing, 1)
    shot = next(span for span in split(range(len(subject)), subject.cuts) if window.new.start in span)
    most_shown = max(keyframes.capacity[keyframes.frames].max(), 1e-6)

    def merit(frame: int) -> float:
        value = squareness[frame] - LEAST_SHOWN * (1 - keyframes.capacity[frame] / most_shown)
        if keyframes.fit[frame] < FITTEST:
            value -= SPOILED
        if frame not in shot:
            value -= OTHER_SHOT
        if frame not in window.new:
            value -= ELSEWHERE
        return float(value)

    least = min(PROFILE, squareness[window.new].max())
    of_this_side = [frame for frame in keyframes.frames if squareness[frame] >= least]
    own = [frame for frame in of_this_side if frame in keyframes.own]
    return max(own or of_this_side or keyframes.frames, key=merit)


def reference_picture_of(keyframes: Keyframes, area: EditArea, window: Window, view: View) -> Array:
    """With the person at the size that they have in the window, unless the garment or the head would then be cut."""
    frame = reference_of(keyframes, window)
    if frame not in window.new:
        subject = keyframes.subject
        needed = area.bounds(range(frame, frame + 1)).clipped(subject.size)
        scale = subject.torso[frame] / np.median(subject.torso[window.new])
        scale = min(scale, *np.divide(subject.size, view.box.size))
        alike = needed.regrown(
            (max(round(view.box.w * scale), needed.w), max(round(view.box.h * scale), needed.h)), subject.size
        )
        view = View.holding(alike, view.size, subject.size)
    return view.picture(keyframes.picture(frame))
