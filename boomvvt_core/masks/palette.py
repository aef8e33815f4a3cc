"""Finding more of a garment by its colours: a cuff, a hood or a collar that a mask has missed."""

import cv2
import numpy as np

from ..geometry import Array

LEVELS = 16  # of each channel
NEIGHBOURS = np.eye(LEVELS) + 0.3 * (np.eye(LEVELS, k=1) + np.eye(LEVELS, k=-1))
RAREST = 0.003  # share of a garment that a colour must have to be one of its own
ENOUGH = 10_000  # pixels of a mask, to know the shares of its colours


def coloured_like(picture: Array, garment: Array, other: Array, odds: float = 1) -> Array:
    """The pixels whose colour is `odds` times commoner in `garment` than in `other`. Both are masks of `picture`."""
    packed = cv2.cvtColor(cv2.blur(picture, (3, 3)), cv2.COLOR_RGB2BGR555).view(np.uint16)[..., 0]
    colours = (packed >> 3 & 0xF00) | (packed >> 2 & 0xF0) | (packed >> 1 & 0xF)  # four bits of each five
    in_garment = _shares(colours, garment)
    own = (in_garment > odds * _shares(colours, other)) & (in_garment > RAREST)
    return own.take(colours)


def _shares(colours: Array, mask: Array) -> Array:
    """For each colour, the share of the mask that is within a step of it."""
    stride = np.count_nonzero(mask) // ENOUGH | 1  # odd, so that it does not keep to the same columns
    sample = colours.ravel()[::stride][mask.ravel()[::stride]]
    counts = np.bincount(sample, minlength=LEVELS**3).reshape((LEVELS,) * 3) / max(len(sample), 1)
    return (NEIGHBOURS @ (NEIGHBOURS @ counts @ NEIGHBOURS).reshape(LEVELS, -1)).ravel()
