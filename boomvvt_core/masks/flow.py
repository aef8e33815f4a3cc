"""Dense optical flow."""

from typing import Any

import cv2
import numpy as np

from ..geometry import Array

SMALLEST_SIDE = 32  # that it works on


def places_in(other: Array, picture: Array) -> Array:
    """[H, W, 2]: where each pixel of `picture` lies in `other`."""
    here, there = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (picture, other))
    flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return flow.calc(here, there, None) + np.indices(here.shape, np.float32)[::-1].transpose(1, 2, 0)


def warped(other: Array, places: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    return cv2.remap(other, places[..., 0], places[..., 1], interpolation, borderMode=cv2.BORDER_REPLICATE)
