"""How much of each generated pixel is pasted back."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import cv2
import numpy as np

from ..config import TryOnConfig
from ..geometry import Array, Size, View
from .edit_area import CHANGE_REACH
from .ops import distance_to, fill_holes, grow, soft_edged, surroundings, touching

TRACKED = 0.2  # of `grow` and `feather`: a tracked edge is that much surer than one drawn from the pose
DRIFT = 1.5  # pixels by which a model's picture may lie off the source


def build_matte(
    areas: Sequence[Array], changes: Sequence[Array], protected: Array, torso: float, config: TryOnConfig
) -> Array:
    """[H, W] in 0..1, from the edit area and the visible change in a frame and in its neighbours."""
    area = reduce(or_, areas)
    near = surroundings(area, (max(config.grow, CHANGE_REACH) + config.feather) * torso + 4)
    distance = distance_to(area[near])
    matte = distance <= config.grow * torso
    if config.follow_changes:
        lasting = np.sum([change[near] for change in changes], axis=0, dtype=np.uint8) > len(changes) // 2
        matte |= grow(touching(matte | (lasting & (distance <= CHANGE_REACH * torso)), matte) & ~matte, 2)
    soft = np.zeros(area.shape, np.float32)
    soft[near] = soft_edged(fill_holes(matte), config.feather * torso)
    return soft * (1 - soft_edged(protected, config.feather * torso / 2))


def tracked_matte(garment: Array, missed: Array, protected: Array, torso: float, config: TryOnConfig) -> Array:
    """From the old and the new garment themselves, so that what lies in front of both stays the source's."""
    if config.follow_changes:
        garment = garment | missed
    feather = TRACKED * config.feather * torso
    soft = soft_edged(grow(garment, max(TRACKED * config.grow * torso, DRIFT)), feather)
    return soft * (1 - soft_edged(protected, feather / 2))


def to_box(matte: Array, view: View, frame: Size, fade: float) -> Array:
    """The matte at the box's own size, faded over `fade` pixels at those edges that lie inside the frame."""
    box = view.box
    matte = cv2.resize(matte, box.size, interpolation=cv2.INTER_LINEAR)

    def ramp(start: int, length: int, whole: int) -> Array:
        steps = np.arange(length, dtype=np.float32) + 1
        nearest = np.minimum(steps if start else np.inf, steps[::-1] if start + length < whole else np.inf)
        return np.broadcast_to(np.minimum(nearest / max(fade, 1), 1), length).astype(np.float32)

    for lines, shares in ((matte, ramp(box.y, box.h, frame[1])), (matte.T, ramp(box.x, box.w, frame[0]))):
        lines[shares < 1] *= shares[shares < 1, None]
    return matte
