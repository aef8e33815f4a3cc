"""How much is pasted beside the cloth: the mixed pixels along its edge, and a shadow that it has moved."""

import cv2
import numpy as np

from ..geometry import Array, brightest, resize
from .edit_area import CHANGE_REACH
from .grain import LUMA
from .ops import blurred_difference, erode, grow, grow_roughly, mean_within, soft_edged, surroundings, touching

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
    whole = (MIXED * of_cloth).clip(1, PLAIN_TO_SEE)
    whole[of_cloth <= 0.1] = PLAIN_TO_SEE
    need = (1.5 * change / whole - 0.5).clip(0, 1)
    need[cloth] = 1
    return need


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
    step, other_hue = _change_of_light(source, made, beside, SMOOTH * torso)
    shaded = beside & (other_hue < OTHER_HUE) & (step > SHADE) & grow_roughly(reshaped, CHANGE_REACH * torso)
    shadow = touching(grow(erode(shaded, THICK * torso), THICK * torso), grow(cloth, 4))
    return soft_edged(shadow, 2 * SMOOTH * torso) * (step / SHADE).clip(0, 1) * ~spared


def _change_of_light(source: Array, made: Array, where: Array, pixels: float) -> tuple[Array, Array]:
    """In levels: of brightness, and what that leaves unexplained. Both are smooth, and so are found at half size."""
    height, width = where.shape
    half = (width + 1) // 2, (height + 1) // 2

    def halved(picture: Array) -> Array:
        return resize(cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE), half)

    whole_cells = halved(where * np.uint8(255)) == 255
    before, after = (mean_within(halved(each), whole_cells, pixels / 2) for each in (source, made))
    gain = (after @ LUMA + 1) / (before @ LUMA + 1)
    step = np.abs((after - before) @ LUMA)
    other_hue = brightest(cv2.absdiff(after, before * cv2.merge([gain] * 3)))
    return cv2.resize(step, (width, height)), cv2.resize(other_hue, (width, height))
