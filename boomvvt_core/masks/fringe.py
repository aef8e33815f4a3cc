"""How much is pasted beside the cloth: the mixed pixels along its edge, and a shadow that it has moved."""

import numpy as np

from ..geometry import Array, brightest
from .edit_area import CHANGE_REACH
from .grain import LUMA
from .ops import blurred_difference, erode, grow, mean_within, soft_edged, surroundings, touching

AROUND = 0.1  # torso lengths of cloth that say how much the garment changed there
MIXED = 0.3  # of that change; a pixel with more of it is pasted whole
PLAIN_TO_SEE = 30  # levels; so is one that changed by this much
SMOOTH = 0.06  # torso lengths over which a shadow is even
THICK = 0.02  # torso lengths
SHADE = 8  # levels
OTHER_HUE = 6  # levels of change that more or less light does not explain


def mixed_with_cloth(source: Array, made: Array, cloth: Array, torso: float) -> Array:
    """[H, W] in 0..1. It is 0 where both pictures show the same thing, such as a strand of hair or a finger."""
    change = blurred_difference(source, made, 3).astype(np.float32)
    of_cloth = mean_within(change, cloth, AROUND * torso)
    whole = np.where(of_cloth > 0.1, (MIXED * of_cloth).clip(1, PLAIN_TO_SEE), np.float32(PLAIN_TO_SEE))
    return np.where(cloth, np.float32(1), (1.5 * change / whole - 0.5).clip(0, 1))


def moved_shadow(source: Array, made: Array, old: Array, new: Array, spared: Array, torso: float) -> Array:
    """[H, W] in 0..1: lighter or darker in the same hue, beside a hem or a sleeve that has another length."""
    reshaped = erode(old ^ new, THICK * torso + 1)
    need = np.zeros(old.shape, np.float32)
    if reshaped.any():
        near = surroundings(reshaped, (CHANGE_REACH + 3 * SMOOTH) * torso + 4)
        need[near] = _shadow_beside(reshaped[near], source[near], made[near], (old | new)[near], spared[near], torso)
    return need


def _shadow_beside(reshaped: Array, source: Array, made: Array, cloth: Array, spared: Array, torso: float) -> Array:
    beside = ~grow(cloth, 2) & ~spared
    before, after = (mean_within(each, beside, SMOOTH * torso) for each in (source, made))
    step = np.abs((after - before) @ LUMA)
    gain = (after @ LUMA + 1) / (before @ LUMA + 1)
    same_hue = brightest(np.abs(after - before * gain[..., None])) < OTHER_HUE
    shaded = beside & same_hue & (step > SHADE) & grow(reshaped, CHANGE_REACH * torso)
    shadow = touching(grow(erode(shaded, THICK * torso), THICK * torso), grow(cloth, 4))
    return soft_edged(shadow, 2 * SMOOTH * torso) * (step / SHADE).clip(0, 1) * ~spared
