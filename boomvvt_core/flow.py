"""Dense optical flow."""

from typing import Any

import cv2
import numpy as np

from .geometry import Array

SMALLEST_SIDE = 32  # that it works on


def pixel_grid(picture: Array) -> Array:
    """[H, W, 2]: each pixel's own x and y."""
    return np.indices(picture.shape[:2], np.float32)[::-1].transpose(1, 2, 0)


def flow_to(other: Array, picture: Array) -> Array:
    """[H, W, 2]: how far each pixel of `picture` has moved in `other`."""
    here, there = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (picture, other))
    estimator: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return estimator.calc(here, there, None)


def places_in(other: Array, picture: Array) -> Array:
    """[H, W, 2]: where each pixel of `picture` lies in `other`."""
    return flow_to(other, picture) + pixel_grid(picture)


def warped(other: Array, places: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.remap(other, places[..., 0], places[..., 1], interpolation, borderMode=cv2.BORDER_REPLICATE)
