"""A garment's cloth at one scale, whatever the size of its picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Array, View, resize
from ..masks.ops import erode
from .shapes import area, bounds

AREA = 8000  # pixels of cloth
EDGE = 3.5  # pixels: a mask's rim holds skin and background
FEWEST = 16  # pixels of cloth in the picture


@dataclass(frozen=True, eq=False)
class Swatch:
    picture: Array
    cloth: Array
    enlarged: float  # above 1, the finest detail was never in the picture


def swatch_of(picture: Array, cloth: Array) -> Swatch | None:
    """None if there is too little cloth to judge."""
    if area(cloth) < FEWEST:
        return None
    box = bounds(cloth)
    # Specks far apart would otherwise be enlarged without bound.
    scale = float(np.sqrt(AREA / max(area(cloth), box.w * box.h / 10)))
    view = View(box, (max(round(box.w * scale), 1), max(round(box.h * scale), 1)))
    mask = resize(cloth[box.slices].astype(np.uint8) * 255, view.size) > 127
    inner = erode(np.pad(mask, 1), max(EDGE, scale))[1:-1, 1:-1]
    kept = inner if area(inner) > 0.2 * area(mask) else mask
    if area(kept) < FEWEST:
        return None
    # Cubic enlargement rings, which would read as a print.
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return Swatch(cv2.resize(picture[box.slices], view.size, interpolation=method), kept, scale)
