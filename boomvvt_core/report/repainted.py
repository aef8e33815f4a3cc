"""Hands and hair that are no longer the source's."""

import math

import numpy as np

from ..masks.ops import erode, grow
from ..masks.palette import coloured_like
from ..product.colours import length_of
from .surroundings import Surroundings

RIM = 0.015  # torso lengths; an edge holds some of the cloth behind it
BLEED = 3  # pixels; an encoder smears colour that far
OTHER = 6  # ΔE
BESIDE = 0.1  # torso lengths from the old garment, within which hair counts
SMALLEST = 0.004  # square torso lengths


def hands_or_hair_changed(seen: Surroundings) -> float:
    """The percentage that changed, of the worst of the two hands and the hair beside the garment."""
    other = length_of(seen.result_lab - seen.source_lab) > OTHER
    rim = max(RIM * seen.torso, BLEED)
    # A longer sleeve, a collar or a hood may rightly cover them.
    cloth = erode(seen.old, 0.05 * seen.torso) & other
    covered = coloured_like(seen.result, cloth, seen.skin_and_hair & ~other)
    hair = seen.hair & grow(seen.old, BESIDE * seen.torso)
    parts = [erode(part & ~covered, rim) for part in (*seen.hands, hair)]
    shares = [other[part].mean() for part in parts if np.count_nonzero(part) > max(SMALLEST * seen.torso**2, 30)]
    return 100 * float(max(shares, default=math.nan))
