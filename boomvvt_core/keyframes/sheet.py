"""Keyframes side by side, so that one pass of the image model dresses them all in the same garment."""

import math

import cv2
import numpy as np

from ..category import Category
from ..geometry import Array, Box, Size, View, resize, size_of
from ..pose.skeleton import Skeleton
from ..region.masks import corners_of
from ..region.outlines import LARGEST, USUAL, head_shape

PANELS_PER_SHEET = 2
SHEET_AREA = 1024 * 1024  # what Qwen-Image-Edit was trained on
CONTEXT = 0.25  # torso lengths


def panel_size(count: int, area: int = SHEET_AREA) -> Size:
    """3:4, in multiples of 16, so that the model's grid falls on the sheet exactly."""
    width = math.sqrt(area / count * 3 / 4)
    return 16 * round(width / 16), 16 * round(width * 4 / 3 / 16)


def panel_view(skeleton: Skeleton, old_garment: Array, category: Category, frame: Size, size: Size) -> View:
    """The head and trunk, the old garment, and room for the largest new one."""
    shapes = [*(LARGEST[category] | USUAL[Category.UPPER]).shapes(skeleton), head_shape(skeleton)]
    shapes += corners_of(old_garment, frame)
    needed = Box.around(np.vstack(shapes), CONTEXT * skeleton.torso).clipped(frame)
    scale = max(needed.w / size[0], needed.h / size[1])
    return View(needed.regrown((math.ceil(size[0] * scale), math.ceil(size[1] * scale)), frame), size)


def garment_sheet(photos: list[Array], area: int = SHEET_AREA) -> Array:
    """Front and back side by side, each whole, on white."""
    aspect = min(max(max(photo.shape[1] / photo.shape[0] for photo in photos), 0.5), 2)
    height = math.sqrt(area / len(photos) / aspect)
    panel = 16 * round(height * aspect / 16), 16 * round(height / 16)
    return np.hstack([_letterbox(photo, panel) for photo in photos])


def _letterbox(photo: Array, size: Size) -> Array:
    scale = min(np.divide(size, size_of(photo)))
    width, height = (max(round(side * scale), 1) for side in size_of(photo))
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    margins = top, size[1] - height - top, left, size[0] - width - left
    return cv2.copyMakeBorder(resize(photo, (width, height)), *margins, cv2.BORDER_CONSTANT, value=(255, 255, 255))
