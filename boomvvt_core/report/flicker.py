"""How much of the change from one frame to the next is not motion."""

import math

import cv2
import numpy as np

from ..flow import places_in, warped
from ..geometry import Array
from ..masks.ops import grow
from ..product.colours import length_of, to_lab
from .closeup import Closeup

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
    true_motion = places_in(source, now.source.picture)
    own_motion = places_in(result, now.result.picture)
    earlier = to_lab(source)
    uncovered = length_of(now.source.lab - warped(earlier, true_motion)) > UNCOVERED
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
    pixels = np.flatnonzero(cloth)

    def on_cloth(picture: Array) -> Array:
        return picture.reshape(-1, 3).take(pixels, axis=0)  # several times as quick as indexing by the mask

    colours = on_cloth(lab)
    pulse = min(length_of(np.median(colours - on_cloth(warped(earlier, motion)), axis=0)) for motion in motions)
    # Measured from the range of colours round each place, so that sharp edges alone add nothing.
    nearest = [colours.clip(on_cloth(warped(least, motion)), on_cloth(warped(most, motion))) for motion in motions]
    return np.array([pulse, np.quantile(length_of(colours - nearest).min(axis=0), 1 - WORST_SHARE)])
