"""Keyframes side by side, so that one pass of the image model dresses them all in the same garment."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from ..geometry import Array, Size, resize, size_of

SHEET_AREA = 1024 * 1024  # what the image models were trained on
PANELS_PER_SHEET = 2


def panel_size(count: int, area: int = SHEET_AREA) -> Size:
    """3:4, in multiples of 16, so that the model's grid falls on the sheet exactly."""
    width = math.sqrt(area / count * 3 / 4)
    return 16 * round(width / 16), 16 * round(width * 4 / 3 / 16)


def garment_sheet(photos: list[Array], area: int = SHEET_AREA) -> Array:
    """Front and back side by side, each whole, on white."""
    aspect = min(max(max(photo.shape[1] / photo.shape[0] for photo in photos), 0.5), 2)
    height = math.sqrt(area / len(photos) / aspect)
    panel = 16 * round(height * aspect / 16), 16 * round(height / 16)
    return np.hstack([_letterbox(photo, panel) for photo in photos])


def close_up_sheet(photos: Sequence[Array], area: int = SHEET_AREA) -> Array:
    """Two to a row."""
    if len(photos) <= 2:
        return garment_sheet(list(photos), area)
    side = 16 * round(math.sqrt(area) / 2 / 16)
    cells = [_letterbox(photo, (side, side)) for photo in photos]
    if len(cells) == 3:
        cells.append(np.full_like(cells[0], 255))
    return np.vstack([np.hstack(cells[:2]), np.hstack(cells[2:])])


def _letterbox(photo: Array, size: Size) -> Array:
    scale = min(np.divide(size, size_of(photo)))
    width, height = (max(round(side * scale), 1) for side in size_of(photo))
    left = (size[0] - width) // 2
    top = (size[1] - height) // 2
    margins = top, size[1] - height - top, left, size[0] - width - left
    return cv2.copyMakeBorder(resize(photo, (width, height)), *margins, cv2.BORDER_CONSTANT, value=(255, 255, 255))
