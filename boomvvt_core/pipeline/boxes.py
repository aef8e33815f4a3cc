"""The still box that a window is sampled on, and the size that it is sampled at."""

import math

import numpy as np

from ..geometry import Array, Box, Size, View
from ..models.base import WindowSpec

LONGEST_ASPECT = 2
SAME_SCALE = 1.02  # rounding the sides alone changes it by nearly this
WORTH_MOVING = 0.98  # of the previous window's pixels


def plan_view(needed: Box, frame: Size, megapixels: float, spec: WindowSpec, previous: View | None = None) -> View:
    """At the previous window's scale while its box holds what is needed, since a change of scale shows at the seam."""
    needed = needed.clipped(frame)
    if not (previous and previous.box.holds(needed)):
        return _tightest(needed, frame, megapixels, spec)
    # A box that is under the floor is enlarged, so it may have to take in more than is needed.
    for size in np.linspace(needed.size, previous.box.size, 16).round().astype(int).tolist():
        view = _tightest(needed.regrown(size, frame), frame, megapixels, spec)
        if view.scale < SAME_SCALE * previous.scale:
            return view if math.prod(view.size) < WORTH_MOVING * math.prod(previous.size) else previous
    return previous


def _tightest(needed: Box, frame: Size, megapixels: float, spec: WindowSpec) -> View:
    multiple = spec.geometry.size_multiple
    width = min(max(needed.w, math.ceil(needed.h / LONGEST_ASPECT)), frame[0])
    height = min(max(needed.h, math.ceil(needed.w / LONGEST_ASPECT)), frame[1])
    # Sides are rounded up, so the floor is approached from a little below.
    density = math.sqrt(max(megapixels * 1e6 / (frame[0] * frame[1]), 0.9 * spec.smallest_area / (width * height)))

    def side(pixels: int, whole: int) -> int:
        # A side that can grow does, so that the picture is not stretched. One that spans the frame cannot.
        steps = pixels * density / multiple
        return multiple * max(min(math.ceil(steps), round(whole * density / multiple)), 1)

    size = side(width, frame[0]), side(height, frame[1])
    while size[0] * size[1] < spec.smallest_area:
        density *= 1.005
        size = side(width, frame[0]), side(height, frame[1])
    if size[0] * LONGEST_ASPECT < size[1] and width < frame[0]:
        size = size[0] + multiple, size[1]
    height = min(max(round(size[1] / density), height), frame[1])
    width = min(max(round(size[0] / density), width, math.ceil(height / LONGEST_ASPECT)), frame[0])
    return View(needed.regrown((width, height), frame), size)


def growing_areas(needed: Array, frame: Size, megapixels: float, smallest_area: int) -> Array:
    """About the pixels that `plan_view` gives the first of these boxes [N, 2 corners, 2], the first two, and so on."""
    inside = needed.clip(0, frame)
    sides = np.maximum.accumulate(inside[:, 1]) - np.minimum.accumulate(inside[:, 0])
    sides = np.minimum(np.maximum(sides, sides[:, ::-1] / LONGEST_ASPECT), frame)
    return np.maximum(sides.prod(axis=1) * megapixels * 1e6 / (frame[0] * frame[1]), smallest_area)


def at_most(view: View, spec: WindowSpec) -> View:
    """The same box at no more than about the backbone's largest area."""
    area = spec.largest_area
    multiple = spec.geometry.size_multiple
    if area is None or view.size[0] * view.size[1] <= area:
        return view
    scale = math.sqrt(area / (view.size[0] * view.size[1]))
    width, height = (multiple * max(round(side * scale / multiple), 1) for side in view.size)
    return View(view.box, (width, height))
