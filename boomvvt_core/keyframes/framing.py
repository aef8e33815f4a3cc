"""The part of a keyframe that the image model is shown."""

import math

import numpy as np

from ..config import Category
from ..geometry import Array, Box, Size, View
from ..masks.ops import corners_of
from ..masks.outlines import LARGEST, USUAL, head_shape
from ..pose.skeleton import Skeleton

CONTEXT = 0.25  # torso lengths


def panel_view(skeleton: Skeleton, old_garment: Array, category: Category, frame: Size, size: Size) -> View:
    """The head and trunk, the old garment, and room for the largest new one."""
    shapes = [*(LARGEST[category] | USUAL[Category.UPPER]).shapes(skeleton), head_shape(skeleton)]
    shapes += corners_of(old_garment, frame)
    needed = Box.around(np.vstack(shapes), CONTEXT * skeleton.torso).clipped(frame)
    scale = max(needed.w / size[0], needed.h / size[1])
    return View(needed.regrown((math.ceil(size[0] * scale), math.ceil(size[1] * scale)), frame), size)
