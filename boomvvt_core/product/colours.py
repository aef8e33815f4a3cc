"""Colour differences, as ΔE in CIELAB. About 2 is the least that can be seen."""

import cv2
import numpy as np

from ..geometry import Array

RANKS = np.linspace(0.02, 0.98, 49)
MATCHING = 0.35  # the share of the ranks that must agree; the rest may be an arm, or a print that turns out of view


def to_lab(picture: Array) -> Array:
    """Slightly blurred, so that grain and the encoder's noise do not count."""
    return cv2.GaussianBlur(_lab(picture), (0, 0), 1)


def length_of(difference: Array) -> Array:
    return np.sqrt(np.einsum("...c,...c->...", difference, difference))


def palette(pixels: Array) -> Array:
    """[ranks, 3]: the quantiles of L, a and b."""
    return np.quantile(_lab(pixels[None])[0], RANKS, axis=0)


def colour_drift(colours: Array, references: list[Array]) -> float:
    """To the closest. A cast moves every rank alike, where a change in the colours' shares moves only some."""
    return float(length_of(np.quantile(np.abs(colours - references), MATCHING, axis=1)).min())


def _lab(picture: Array) -> Array:
    return cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
