"""Finding more of a garment by its colours: a cuff, a hood or a collar that a mask has missed."""

import cv2
import numpy as np

from ..geometry import Array

LEVELS = 16  # of each channel
PLACES = np.array([[LEVELS**2, LEVELS, 1]])
NEIGHBOURS = np.eye(LEVELS) + 0.3 * (np.eye(LEVELS, k=1) + np.eye(LEVELS, k=-1))
RAREST = 0.003  # share of a garment that a colour must have to be one of its own


def coloured_like(picture: Array, garment: Array, other: Array, odds: float = 1) -> Array:
    """The pixels whose colour is `odds` times commoner in `garment` than in `other`. Both are masks of `picture`."""
    steps = cv2.blur(picture, (3, 3)) // (256 // LEVELS)
    colours: Array = cv2.transform(steps.astype(np.uint16), PLACES)
    in_garment = _shares(colours, garment)
    own = (in_garment > odds * _shares(colours, other)) & (in_garment > RAREST)
    return own.take(colours)


def _shares(colours: Array, mask: Array) -> Array:
    """For each colour, the share of the mask that is within a step of it."""
    counts = cv2.calcHist([colours], [0], mask.view(np.uint8), [LEVELS**3], [0, LEVELS**3]).reshape((LEVELS,) * 3)
    for _ in range(3):
        counts = np.moveaxis(counts @ NEIGHBOURS, 2, 0)
    return counts.ravel() / max(int(np.count_nonzero(mask)), 1)
