"""Which way a person faces, from the order of the shoulders and hips.

The nose is no guide, since DWPose reports one on every back view. The order can be wrong too: detectors swap left and
right for a second or more. But a real turn passes through a profile and a swap does not, so the facing is decided once
for each stretch between profiles.
"""

from itertools import pairwise

import numpy as np

from ..geometry import Array
from ..spans import changes, runs, split
from .keypoints import HIPS, SHOULDERS, seen

PROFILE = 0.55  # of the square width
NARROWEST_SQUARE = 0.45  # torso lengths; keeps a clip of profiles from counting its widest as square
HIPS_TO_SHOULDERS = 1.6
APPROACH_WEIGHT = 0.6  # of the frames beside a profile, against 1 for the whole stretch
LONGEST_SWAP = 2.0  # seconds


def reported_facing(points: Array, torso: Array) -> Array:
    """[N] as the keypoints have it: about 1 square to the camera, 0 in profile or unknown, -1 square away."""
    has_shoulders, has_hips = seen(points[:, SHOULDERS]).all(axis=1), seen(points[:, HIPS]).all(axis=1)
    shoulders, hips = points[:, SHOULDERS, :2], points[:, HIPS, :2]
    spine = np.where((has_shoulders & has_hips)[:, None], hips.mean(1) - shoulders.mean(1), np.outer(torso, (0, 1)))

    def width(pair: Array) -> Array:
        across = pair[:, 1] - pair[:, 0]
        return (across[:, 0] * spine[:, 1] - across[:, 1] * spine[:, 0]) / np.maximum((spine**2).sum(axis=1), 1)

    by_shoulders, by_hips = width(shoulders) * has_shoulders, width(hips) * HIPS_TO_SHOULDERS * has_hips
    # Shoulders and hips that disagree are a twist or a half swap: neither is a square view.
    widths = np.where(has_shoulders & (by_shoulders * by_hips >= 0), by_shoulders, by_shoulders + by_hips)
    widths = np.where(torso > 0, widths, 0)
    known = np.abs(widths[widths != 0])
    return widths / max(np.percentile(known, 95) if len(known) else 0, NARROWEST_SQUARE)


def true_facing(reported: Array, rate: float) -> Array:
    """One shot's `reported` facing with the swaps undone."""
    known = np.flatnonzero(reported)
    values = reported[known]
    facing = reported.copy()
    for broad in runs(~_profiles(values)):
        for stretch in _split_at_lasting_flips(broad, values, rate):
            votes = np.sign(values[stretch])
            approaches = [votes[:3].mean()] if stretch.start == broad.start > 0 else []
            approaches += [votes[-3:].mean()] if stretch.stop == broad.stop < len(values) else []
            evidence = votes.mean() + APPROACH_WEIGHT * sum(approaches) / max(len(approaches), 1)
            facing[known[stretch]] = np.abs(values[stretch]) * (1 if evidence >= 0 else -1)
    return facing


def _profiles(values: Array) -> Array:
    """A turn narrows for several frames and nearly to nothing. A detector's wobble does only one of the two."""
    profiles = np.zeros(len(values), bool)
    for narrow in runs(np.abs(values) < PROFILE):
        profiles[narrow] = len(narrow) >= 3 and np.abs(values[narrow]).min() < PROFILE / 2
    return profiles


def _split_at_lasting_flips(span: range, values: Array, rate: float) -> list[range]:
    """A flip that holds for long on both sides is a jump cut that went unnoticed, not a swap."""
    steady = split(span, span.start + changes(values[span] > 0))
    return split(span, [b.start for a, b in pairwise(steady) if min(len(a), len(b)) > LONGEST_SWAP * rate])
