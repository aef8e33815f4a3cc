"""How much print a garment has: lettering, stripes and patterns are sharp, where folds and shadows are soft."""

import cv2
import numpy as np

from ..geometry import Array
from .colours import length_of
from .light import linear_to_lab, to_linear
from .swatch import Swatch

SCALES = (0.7, 1.4, 2.8)  # pixels of a swatch; a small picture is judged at a coarser one
SURROUND = 2.85  # times the scale
RANKS = (0.8, 0.95)  # a pattern all over raises both, and a motif only the second
FOLDS = 2.0  # ΔE: the contrast of plain cloth, added to both sides of a ratio


def scale_for(*enlargements: float) -> int:
    """The finest of SCALES that all the pictures show."""
    return int(np.clip(np.ceil(np.log2(max(enlargements) / 1.5)), 0, len(SCALES) - 1))


def print_contrast(swatch: Swatch, scale: int, gain: Array | float = 1.0) -> Array:
    """[ranks]: quantiles of the ΔE between the cloth and the cloth just round it."""
    weights = swatch.cloth[..., None].astype(np.float32)
    weighted = np.dstack([linear_to_lab(to_linear(swatch.picture) * gain) * weights, weights])
    means = []
    for sigma in (SCALES[scale], SURROUND * SCALES[scale]):
        blurred = cv2.GaussianBlur(weighted, (0, 0), sigma)[swatch.cloth]
        means.append(blurred[:, :3] / blurred[:, 3:])
    return np.quantile(length_of(means[0] - means[1]), RANKS)


def print_lost(product: Array, worn: Array) -> Array:
    """[ranks]: the log of the ratio of two contrasts. Below 0, the worn garment has more."""
    return np.log((product + FOLDS) / (worn + FOLDS))
