"""The part of a keyframe that the image model is shown."""

import math
from collections.abc import Callable

import numpy as np

from ..config import Category
from ..geometry import Array, Box, Size, View
from ..masks.ops import corners_of
from ..masks.outlines import LARGEST, POSSIBLE, USUAL, head_shape
from ..pose.skeleton import Skeleton

CONTEXT = 0.25  # torso lengths
LONGEST_ASPECT = 2


def panel_view(skeleton: Skeleton, old_garment: Array, category: Category, frame: Size, size: Size) -> View:
    """On a sheet, whose panels all have one size."""
    needed = _roomy(skeleton, old_garment, category, frame)
    scale = max(needed.w / size[0], needed.h / size[1])
    return View(needed.regrown((math.ceil(size[0] * scale), math.ceil(size[1] * scale)), frame), size)


def still_views(
    skeleton: Skeleton, old_garment: Array, category: Category, frame: Size, size_for: Callable[[float], Size]
) -> list[View]:
    """For a pass of its own: the first to try, and then ever larger ones. `size_for` takes the box's aspect."""
    shapes = [*USUAL[category].shapes(skeleton), *corners_of(old_garment, frame)]
    if category.has_sleeves:  # a hood or a collar needs the head
        shapes.append(head_shape(skeleton))
    tight = _around(shapes, skeleton, frame)
    roomy = _roomy(skeleton, old_garment, category, frame)
    possible = _around(POSSIBLE[category].shapes(skeleton), skeleton, frame)
    widest = Box.around(np.vstack([roomy.corners, possible.corners]))
    views = []
    for needed in dict.fromkeys((tight, roomy, widest)):
        box = _not_too_narrow(needed, frame)
        views.append(View(box, size_for(box.w / box.h)))
    # Room costs nothing while the source's every pixel is still drawn.
    return views[1:] if len(views) > 1 and views[1].scale >= 1 else views


def _roomy(skeleton: Skeleton, old_garment: Array, category: Category, frame: Size) -> Box:
    """The head and trunk, the old garment, and room for the largest new one."""
    shapes = [*(LARGEST[category] | USUAL[Category.UPPER]).shapes(skeleton), head_shape(skeleton)]
    return _around([*shapes, *corners_of(old_garment, frame)], skeleton, frame)


def _around(shapes: list[Array], skeleton: Skeleton, frame: Size) -> Box:
    return Box.around(np.vstack(shapes), CONTEXT * skeleton.torso).clipped(frame)


def _not_too_narrow(box: Box, frame: Size) -> Box:
    shortest = math.ceil(max(box.size) / LONGEST_ASPECT)
    return box.regrown((max(box.w, shortest), max(box.h, shortest)), frame)
