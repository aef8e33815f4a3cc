"""Joining a window to the last one, for a model that cannot continue from finished frames and draws them again."""

import cv2
import numpy as np

from ..flow import SMALLEST_SIDE, flow_to, pixel_grid, places_in, warped
from ..geometry import Array, brightest

EASED_OVER = 16  # frames
SAME_CLOTH = 24  # levels; pixels that are twice this apart show different things
FURTHEST = 0.04  # of the height. Takes that differ by more show different things, which no shift brings together
SMOOTH = 0.012  # of the height. A shift that is any less even frays the garment's outline


def ease_into(generated: Array, source: Array, overlap: Array) -> Array:
    """A window that starts out as the last one ended, and turns into its own take over the frames that follow.

    Both have drawn the overlap's last frame, which shows how they differ: in where the print lies, and then in colour.
    Each difference travels with the cloth as it dies away. So a print glides, where a cross-fade would show it twice.
    """
    if not len(overlap):
        return generated
    last = len(overlap) - 1
    own = generated[last]
    grid = pixel_grid(own)
    has_flow = min(own.shape[:2]) >= SMALLEST_SIDE
    shift = flow_to(own, overlap[last]) if has_flow else np.zeros_like(grid)
    shift = shift.clip(-FURTHEST * len(own), FURTHEST * len(own))
    rest = overlap[last].astype(np.float32) - warped(own, grid + _smoothed(shift), cv2.INTER_CUBIC)
    # Where the two still differ by much, an edge lies elsewhere, and would leave a ghost.
    rest *= _sameness(cv2.dilate(brightest(np.abs(rest)), np.ones((3, 3))))[..., None]

    eased = generated.copy()
    eased[: last + 1] = overlap
    length = min(EASED_OVER, len(generated) - last)
    origins = grid
    trust = np.ones(own.shape[:2], np.float32)
    for index in range(last + 1, last + length):
        picture = generated[index]
        places = places_in(generated[index - 1], picture) if has_flow else grid
        origins = warped(origins, places)
        apart = cv2.blur(brightest(cv2.absdiff(warped(generated[index - 1], places), picture)), (5, 5))
        trust = np.minimum(warped(trust, places), _sameness(apart))
        share = 1 - (index - last) / length
        moved = warped(picture, grid + share * _smoothed(warped(shift, origins)), cv2.INTER_CUBIC)
        eased[index] = (moved + share * trust[..., None] * warped(rest, origins)).round().clip(0, 255)
    return eased


def _smoothed(shift: Array) -> Array:
    return cv2.GaussianBlur(shift, (0, 0), SMOOTH * len(shift))


def _sameness(apart: Array) -> Array:
    return np.clip(2 - apart.astype(np.float32) / SAME_CLOTH, 0, 1)
