"""The chosen person through a whole clip, with the detector's faults mended."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from ..errors import UserError
from ..geometry import Array, Size
from ..spans import changes, runs, split
from .facing import reported_facing, true_facing
from .keypoints import ANKLES, DETECTED, ELBOWS, HIPS, KNEES, NOBODY, POINTS, SHOULDERS, WRISTS, seen
from .skeleton import Skeleton, complete, torso_lengths

LONGEST_DROPOUT = 0.5  # seconds; passing such a gap through would flash the old garment
HELD_AT_CUTS = 0.15  # seconds; any longer and someone who has left would be drawn back in
SHORTEST_TURN = 0.4  # seconds
WRONG_SIZE = 1.7  # times the usual torso length nearby
JUMP = 0.35  # torso lengths from where the neighbouring frames put a joint
LIMB_JOINTS = SHOULDERS + ELBOWS + WRISTS + HIPS + KNEES + ANKLES

# Each point's counterpart on the other side of the body. The face is left as it is.
MIRRORED = np.arange(POINTS)
MIRRORED[:24] = 0, 1, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10, 15, 14, 17, 16, 21, 22, 23, 18, 19, 20
MIRRORED[92:] = np.roll(MIRRORED[92:], 21)


@dataclass(frozen=True, eq=False)
class Subject:
    detected: Array  # [N, POINTS, 3] as given
    points: Array  # the same with swaps undone, dropouts filled and false skeletons removed
    torso: Array  # [N] pixels; zero where the person is absent
    facing: Array  # [N] 1 square to the camera, -1 square away
    sound: Array  # [N] bool: the detection needed no mending and does not jump
    size: Size
    rate: float
    cuts: tuple[int, ...]
    others: Sequence[Array] = ()  # for each frame, the bodies of everyone else; empty if there is nobody

    def __len__(self) -> int:
        return len(self.points)

    @property
    def present(self) -> Array:
        return self.torso > 0

    def skeleton(self, frame: int) -> Skeleton:
        if frame not in self._skeletons:
            self._skeletons[frame] = complete(self.points[frame], float(self.torso[frame]))
        return self._skeletons[frame]

    def appearances(self) -> list[range]:
        """The stretches of one shot in which the person is there throughout."""
        return [span for run in runs(self.present) for span in split(run, self.cuts)]

    def sides(self, appearance: range) -> list[range]:
        """An appearance, split where the person turns from front to back or the reverse."""
        facing = self.facing[appearance]
        spans = split(appearance, appearance.start + changes(facing < 0))
        clear = [s for s in spans if len(s) >= SHORTEST_TURN * self.rate and np.abs(self.facing[s]).max() > 0.5]
        turns = [b.start for a, b in pairwise(clear) if (self.facing[a.start] < 0) != (self.facing[b.start] < 0)]
        return split(appearance, turns)

    @cached_property
    def _skeletons(self) -> dict[int, Skeleton]:
        """A job asks for each some twenty times."""
        return {}


def follow(detected: Array, size: Size, rate: float, cuts: tuple[int, ...] = ()) -> Subject:
    shots = [slice(shot.start, shot.stop) for shot in split(range(len(detected)), cuts)]
    torso = torso_lengths(detected)
    for shot in shots:
        torso[shot] *= _plausible(torso[shot], rate)
    if not torso.any():
        raise UserError(NOBODY)
    reported = reported_facing(detected, torso)
    facing = np.concatenate([true_facing(reported[shot], rate) for shot in shots])
    swapped = facing * reported < 0
    has_trunk = np.asarray(seen(detected[:, SHOULDERS + HIPS]).any(axis=1))
    sound = (torso > 0) & ~swapped & has_trunk
    points = np.where(swapped[:, None, None], detected[:, MIRRORED], detected) * (torso > 0)[:, None, None]
    for shot in shots:
        _hold_facing(facing[shot], torso[shot] > 0, has_trunk[shot])
        _fill_dropouts(points[shot], torso[shot], facing[shot], rate)
        sound[shot] &= ~_jumps(points[shot], torso[shot])
    return Subject(detected, points, torso, facing, sound, size, rate, cuts)


def _plausible(torso: Array, rate: float) -> Array:
    """False where the skeleton is far smaller or larger than it is in the two seconds around it."""
    found = np.flatnonzero(torso)
    plausible = np.zeros(len(torso), bool)
    width = min(round(2 * rate) + 1, len(found))
    for position, frame in enumerate(found):
        first = min(max(position - width // 2, 0), len(found) - width)
        usual = np.median(torso[found[first : first + width]])
        plausible[frame] = usual / WRONG_SIZE < torso[frame] < usual * WRONG_SIZE
    return plausible


def _hold_facing(facing: Array, found: Array, has_trunk: Array) -> None:
    """In place. Legs alone do not show which way someone faces, so the nearest trunk says."""
    known = np.flatnonzero(found & has_trunk)
    legs_alone = np.flatnonzero(found & ~has_trunk)
    if len(known):
        facing[legs_alone] = np.interp(legs_alone, known, facing[known])


def _fill_dropouts(points: Array, torso: Array, facing: Array, rate: float) -> None:
    """Interpolate one shot's short gaps, in place."""
    found = torso > 0
    if not found.any():
        return
    torso[found] = median_filter(torso[found], 5, mode="nearest")
    gaps = _short_gaps(found, rate)
    for values in (torso, facing):
        values[gaps] = np.interp(gaps, np.flatnonzero(found), values[found])
    for track in points.transpose(1, 0, 2):
        known = seen(track)
        if known.any():
            missing = _short_gaps(known, rate)
            missing = missing[torso[missing] > 0]
            for axis in range(3):
                track[missing, axis] = np.interp(missing, np.flatnonzero(known), track[known, axis])
            track[missing, 2] = np.maximum(track[missing, 2], DETECTED)
    torso *= seen(points[:, SHOULDERS + HIPS + KNEES]).any(axis=1)


def _short_gaps(known: Array, rate: float) -> Array:
    def longest(gap: range) -> float:
        return rate * (HELD_AT_CUTS if gap.start == 0 or gap.stop == len(known) else LONGEST_DROPOUT)

    return np.array([frame for gap in runs(~known) if len(gap) <= longest(gap) for frame in gap], int)


def _jumps(points: Array, torso: Array) -> Array:
    limbs = points[:, LIMB_JOINTS]
    usual = median_filter(limbs[..., :2], (5, 1, 1), mode="mirror")
    return ((np.linalg.norm(limbs[..., :2] - usual, axis=2) > JUMP * torso[:, None]) & seen(limbs)).any(axis=1)
