"""Measuring masks, and asking SAM for all the shapes in a picture."""

import cv2
import numpy as np

from ..geometry import Array, Box
from ..masks.sam import Sam

STABLE = 0.85  # share of a mask that survives a stricter threshold
SAME = 0.95  # intersection over union
NO_POINTS = np.zeros((0, 2))


def bounds(mask: Array) -> Box:
    return Box(*cv2.boundingRect(mask.astype(np.uint8)))


def area(mask: Array) -> int:
    return int(np.count_nonzero(mask))


def share_in(mask: Array, other: Array) -> float:
    return area(mask & other) / max(area(mask), 1)


def some_of(pixels: Array, count: int = 200) -> Array:
    """At most that many, spread evenly."""
    return pixels[np.linspace(0, len(pixels) - 1, min(count, len(pixels))).astype(int)]


def without_specks(mask: Array, share: float) -> Array:
    """Without the pieces that are under that share of the largest."""
    count, labels, figures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    if count == 1:
        return mask
    areas = figures[:, cv2.CC_STAT_AREA]
    return mask & (areas >= share * areas[1:].max()).take(labels.view(np.int32))


def grid(region: Array, count: int) -> Array:
    """About that many points in a mask. The rows are staggered, so that a trouser leg cannot slip between columns."""
    box = bounds(region)
    step = np.sqrt(area(region) / count)
    points = []
    for row, y in enumerate(np.arange(box.y + step / 2, box.y + box.h, step)):
        first = box.x + step * (1 + 2 * (row % 3)) / 6
        points += [(int(x), int(y)) for x in np.arange(first, box.x + box.w, step)]
    return np.array([(x, y) for x, y in points if region[y, x]]).reshape(-1, 2)


def shapes_at(sam: Sam, points: Array) -> list[Array]:
    """SAM's stable readings of each point, each once, the largest first."""
    shapes: list[Array] = []
    for point in points:
        for logits in sam.masks(point[None], NO_POINTS):
            if area(logits > 1) <= STABLE * area(logits > -1):
                continue
            shape = without_specks(logits > 0, 0.05)
            if not any(area(shape & known) > SAME * area(shape | known) for known in shapes):
                shapes.append(shape)
    return sorted(shapes, key=area, reverse=True)
