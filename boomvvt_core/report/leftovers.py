"""Old garment that is still in the result, such as a hood or a cuff."""

import math

import cv2
import numpy as np

from ..geometry import Array
from ..masks.ops import erode, grow, mean_within, touching
from ..masks.palette import coloured_like
from ..product.colours import length_of
from .surroundings import Surroundings

REACH = 0.3  # torso lengths beyond the old garment's mask
CLEAR_OF = 0.15  # torso lengths beyond it, from where on no colour is the garment's
SAME = 2.5  # ΔE
REPLACED = 15  # ΔE
SAME_CLOTH = 15  # ΔE
THICK = 0.015  # torso lengths
ODDS = 10  # by which a colour must be commoner in the garment than elsewhere
LEAST_REPLACED = 0.2  # of the old garment; with less, the two garments are too alike to tell a leftover


def leftovers(seen: Surroundings) -> Array | None:
    """Unchanged pixels, joined to the old garment, in a colour that only it has. None if that cannot be told."""
    change = seen.result_lab - seen.source_lab
    elsewhere = ~grow(seen.old, CLEAR_OF * seen.torso) | seen.skin_and_hair
    if not elsewhere.any():
        return None
    cast = np.median(change.reshape(-1, 3)[np.flatnonzero(elsewhere)[::7]], axis=0)  # another method's
    difference = length_of(change - cast)
    core = erode(seen.old, 0.04 * seen.torso)
    replaced = core & (difference > REPLACED)
    if not replaced.sum() > LEAST_REPLACED * core.sum():
        return None
    colours = _spread(seen.source_lab)
    other_clothes = elsewhere & seen.body  # which the wall would outnumber
    old_colour = coloured_like(colours, replaced, elsewhere, ODDS) & coloured_like(
        colours, replaced, other_clothes, ODDS
    )
    new_colour = coloured_like(seen.result, erode(difference > REPLACED, 2) & ~elsewhere, np.zeros_like(replaced))
    left = old_colour & ~new_colour & (difference < 2 * SAME) & grow(seen.old, REACH * seen.torso)
    thick = THICK * seen.torso
    # Colours agree by chance here and there, but seldom as closely over a whole patch.
    same = erode(left & (difference < SAME), thick)
    patches = touching(grow(erode(left, thick), thick), same)
    # The result has an edge where the source has none. A trim that both garments share has one in both.
    gap = thick + 4
    continues = length_of(seen.source_lab - mean_within(seen.source_lab, patches, 4 * gap)) < SAME_CLOTH
    return patches & touching(grow(patches, gap), erode(continues & (difference > REPLACED), 1))


def _spread(lab: Array) -> Array:
    """As levels, with the greys far apart, since a sage hoodie must not pass for grey trousers."""
    lightness, *chroma = cv2.split(lab)
    levels = [2.55 * lightness, *(128 + 40 * np.arcsinh(each / 4) for each in chroma)]
    return cv2.merge([each.clip(0, 255).astype(np.uint8) for each in levels])


def old_garment_left(seen: Surroundings) -> float:
    """As a percentage of the old garment."""
    left = leftovers(seen)
    return math.nan if left is None else 100 * np.count_nonzero(left) / np.count_nonzero(seen.old)
