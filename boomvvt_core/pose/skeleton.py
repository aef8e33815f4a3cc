"""One frame's body with every joint placed, including those that the detector missed."""

from dataclasses import dataclass

import numpy as np

from ..geometry import Array
from .keypoints import ANKLES, BODY, ELBOWS, HEAD, HIPS, KNEES, NECK, SHOULDERS, WRISTS, seen

# Bones as (from, to, length in torso lengths). Lengths are at the long end of normal, since perspective only shortens.
_ARMS_AND_LEGS = ((SHOULDERS, ELBOWS, 0.65), (ELBOWS, WRISTS, 0.55), (HIPS, KNEES, 0.95), (KNEES, ANKLES, 0.95))
_RULERS = (
    (SHOULDERS[0], SHOULDERS[1], 0.75),
    (HIPS[0], HIPS[1], 0.5),
    (SHOULDERS[0], HIPS[0], 1.05),
    (SHOULDERS[1], HIPS[1], 1.05),
    (HIPS[0], KNEES[0], 1.1),
    (HIPS[1], KNEES[1], 1.1),
    (SHOULDERS[0], ELBOWS[0], 0.8),
    (SHOULDERS[1], ELBOWS[1], 0.8),
)
_SHINS = ((KNEES[0], ANKLES[0], 0.95), (KNEES[1], ANKLES[1], 0.95))
HEAD_HEIGHT = 0.45  # from the neck to the head's centre
HEAD_RADIUS = 0.33


@dataclass(frozen=True)
class Skeleton:
    joints: Array  # [18, 2]
    torso: float  # pixels from neck to hips; the unit of every body measure
    down: Array  # unit vector from neck to hips
    head: Array  # its centre

    @property
    def arms(self) -> Array:
        """[2 sides, 3, 2]: shoulder, elbow, wrist."""
        return self.joints[[SHOULDERS, ELBOWS, WRISTS]].transpose(1, 0, 2)

    @property
    def flanks(self) -> Array:
        """[2 sides, 4, 2]: shoulder, hip, knee, ankle."""
        return self.joints[[SHOULDERS, HIPS, KNEES, ANKLES]].transpose(1, 0, 2)


def torso_lengths(points: Array) -> Array:
    """[N] from the least foreshortened bone. Zero where too little is seen to place a body."""
    by_trunk = _longest(points, _RULERS)
    return np.where(by_trunk > 0, by_trunk, _longest(points, _SHINS))


def _longest(points: Array, rulers: tuple[tuple[int, int, float], ...]) -> Array:
    visible = seen(points)
    lengths = [
        np.linalg.norm(points[:, a, :2] - points[:, b, :2], axis=1) / share * (visible[:, a] & visible[:, b])
        for a, b, share in rulers
    ]
    return np.max(lengths, axis=0)


def _hips_above(joints: Array, known: Array, torso: float) -> Array:
    """Each straight above its knee."""
    knees = np.where(known[KNEES, None], joints[KNEES], joints[KNEES][::-1])
    return knees - (0, 0.95 * torso)


def complete(person: Array, torso: float) -> Skeleton:
    """A missing joint hangs straight down from the one above it."""
    joints = person[BODY, :2].astype(np.float64)
    known = seen(person[BODY])
    for pair in (SHOULDERS, HIPS):
        if known[pair].sum() == 1:  # a profile hides the far side
            joints[pair] = joints[pair][known[pair]]
            known[pair] = True
    down = np.array([0.0, 1.0])
    if known[SHOULDERS[0]] and known[HIPS[0]]:
        spine = joints[HIPS].mean(axis=0) - joints[SHOULDERS].mean(axis=0)
        down = spine / np.linalg.norm(spine) if spine.any() else down
    elif known[SHOULDERS[0]]:
        joints[HIPS] = joints[SHOULDERS] + down * torso
    elif not known[HIPS[0]]:  # legs alone
        joints[HIPS] = _hips_above(joints, known, torso)
        joints[SHOULDERS] = joints[HIPS] - down * torso
    else:
        joints[SHOULDERS] = joints[HIPS] - down * torso
    joints[NECK] = joints[SHOULDERS].mean(axis=0)
    for above, below, length in _ARMS_AND_LEGS:
        joints[below] = np.where(known[below, None], joints[below], joints[above] + down * length * torso)
    head = joints[HEAD][known[HEAD]].mean(axis=0) if known[HEAD].any() else joints[NECK] - down * HEAD_HEIGHT * torso
    return Skeleton(joints, torso, down, head)
