"""Finding more of a garment by its colours: a cuff, a hood or a collar that a mask has missed."""

import cv2
import numpy as np
from scipy.ndimage import convolve

from ..geometry import Array

LEVELS = 16  # of each channel
NEIGHBOURS = np.array([0.3, 1, 0.3])
KERNEL = np.einsum("i,j,k->ijk", NEIGHBOURS, NEIGHBOURS, NEIGHBOURS)
RAREST = 0.003  # share of a garment that a colour must have to be one of its own


def coloured_like(picture: Array, garment: Array, other: Array, odds: float = 1) -> Array:
    """The pixels whose colour is `odds` times commoner in `garment` than in `other`. Both are masks of `picture`."""
    blurred = cv2.blur(picture, (3, 3))
    in_garment = _shares(blurred, garment)
    own = (in_garment > odds * _shares(blurred, other)) & (in_garment > RAREST)
    red, green, blue = np.moveaxis(blurred // (256 // LEVELS), 2, 0)
    return own[red, green, blue]


def _shares(picture: Array, mask: Array) -> Array:
    """For each colour, the share of the mask that is within a step of it."""
    counts = cv2.calcHist([picture], [0, 1, 2], mask.view(np.uint8), [LEVELS] * 3, [0, 256] * 3)
    return convolve(np.asarray(counts), KERNEL, mode="constant") / max(np.count_nonzero(mask), 1)
