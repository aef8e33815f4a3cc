"""How much of the change from one frame to the next is not motion."""

import math
from typing import Any

import cv2
import numpy as np

from ..geometry import Array
from ..masks.ops import grow
from .closeup import Closeup
from .colours import length_of, to_lab

SLACK = np.ones((5, 5), np.uint8)  # the flow may be two pixels off
UNCOVERED = 15  # ΔE; where even the source's error is larger, something has moved into view
LEAST_SHARE = 0.3  # of the cloth that must be left
WORST_SHARE = 0.3  # of the cloth whose detail must be off, since a swinging arm alone uncovers a good part of it


def flicker(now: Closeup, source_before: Array, result_before: Array) -> float:
    """The garment's flow-warped error in ΔE, less the source's own on the same pixels."""
    if (cloth := now.result.cloth) is None:
        return math.nan
    source = now.view.picture(source_before)
    result = now.view.picture(result_before)
    true_motion = _flow(now.source.picture, source)
    own_motion = _flow(now.result.picture, result)
    earlier = to_lab(source)
    uncovered = length_of(now.source.lab - _warped(earlier, true_motion)) > UNCOVERED
    counted = cloth & ~grow(uncovered, 1)
    if np.count_nonzero(counted) < LEAST_SHARE * np.count_nonzero(cloth):
        return math.nan
    usual = _errors(now.source.lab, earlier, [true_motion], counted)
    # A plain old garment shows too little for its flow to carry a print, and a new skirt swings in its own way.
    errors = _errors(now.result.lab, to_lab(result), [true_motion, own_motion], counted)
    return max(float((errors - usual).max()), 0)


def _errors(lab: Array, earlier: Array, motions: list[Array], cloth: Array) -> Array:
    """Of the whole cloth's colour, which pulses; and of its detail, which crawls."""
    least = cv2.erode(earlier, SLACK)
    most = cv2.dilate(earlier, SLACK)
    colours = lab[cloth]
    pulse = min(length_of(np.median(colours - _warped(earlier, motion)[cloth], axis=0)) for motion in motions)
    # Measured from the range of colours round each place, so that sharp edges alone add nothing.
    nearest = [colours.clip(_warped(least, motion)[cloth], _warped(most, motion)[cloth]) for motion in motions]
    return np.array([pulse, np.quantile(length_of(colours - nearest).min(axis=0), 1 - WORST_SHARE)])


def _flow(picture: Array, earlier: Array) -> Array:
    """Where each pixel was."""
    now, then = (cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (picture, earlier))
    flow: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return flow.calc(now, then, None) + np.indices(now.shape, np.float32)[::-1].transpose(1, 2, 0)


def _warped(picture: Array, places: Array) -> Array:
    return cv2.remap(picture, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
