"""Which way a person faces, from the order of the shoulders and hips.

The nose is no guide, since DWPose reports one on every back view. The order can be wrong too: detectors swap left and
right for a second or more. But a real turn passes through a profile and a swap does not, so the likeliest story is the
one with the fewest abrupt turns and the fewest swapped frames.
"""

import numpy as np
from scipy.ndimage import convolve1d, median_filter

from ..geometry import Array
from .keypoints import HIPS, SHOULDERS, seen

PROFILE = 0.25, 0.75  # of the square width: surely a profile, and surely not
NARROWEST_SQUARE = 0.45  # torso lengths; keeps a clip of profiles from counting its widest as square
HIPS_TO_SHOULDERS = 1.6
FLICKER = 4  # changes of order in four seconds that real turns can explain
# Costs, in seconds of swapped frames that are as unlikely.
ABRUPT_TURN = 3.0  # a turn that passes through no profile, as at a jump cut
UNSEEN_SWAP = 1.0  # a swap that begins or ends with no jump to show for it


def reported_facing(points: Array, torso: Array) -> Array:
    """[N] as the keypoints have it: about 1 square to the camera, 0 in profile or unknown, -1 square away."""
    has_shoulders, has_hips = (seen(points[:, right]) & seen(points[:, left]) for right, left in (SHOULDERS, HIPS))
    shoulders = points[:, SHOULDERS, :2]
    hips = points[:, HIPS, :2]
    spine = np.where((has_shoulders & has_hips)[:, None], hips.mean(1) - shoulders.mean(1), np.outer(torso, (0, 1)))

    def width(pair: Array) -> Array:
        across = pair[:, 1] - pair[:, 0]
        return (across[:, 0] * spine[:, 1] - across[:, 1] * spine[:, 0]) / np.maximum((spine**2).sum(axis=1), 1)

    by_shoulders = width(shoulders) * has_shoulders
    by_hips = width(hips) * HIPS_TO_SHOULDERS * has_hips
    # Shoulders and hips that disagree are a twist or a half swap: neither is a square view.
    widths = np.where(has_shoulders & (by_shoulders * by_hips >= 0), by_shoulders, by_shoulders + by_hips)
    widths = np.where(torso > 0, widths, 0)
    known = np.abs(widths[widths != 0])
    return widths / max(np.percentile(known, 95) if len(known) else 0, NARROWEST_SQUARE)


def true_facing(reported: Array, rate: float) -> Array:
    """One shot's `reported` facing with the swaps undone."""
    facing = reported.copy()
    known = np.flatnonzero(reported)
    if len(known) < 2:
        return facing
    values = reported[known]
    flips = values[1:] * values[:-1] < 0
    # The median keeps one collapsed skeleton from passing for a profile.
    widths = np.abs(values), median_filter(np.abs(values), 5, mode="nearest")
    squareness = np.interp(np.mean([np.minimum(w[1:], w[:-1]) for w in widths], axis=0), PROFILE, (0, 1))
    stay = ABRUPT_TURN * squareness * flips
    toggle = np.where(flips, UNSEEN_SWAP * (1 - squareness), UNSEEN_SWAP + ABRUPT_TURN * squareness)
    # Where the order flickers, the detector is guessing, and it costs little to overrule it.
    nearby = convolve1d(np.append(0.0, flips), np.ones(int(4 * rate) | 1), mode="constant")
    overruling = 1 / rate / np.maximum(nearby / FLICKER, 1) ** 2
    facing[known] *= np.where(_cheapest_swaps(overruling, stay, toggle), -1, 1)
    return facing


def _cheapest_swaps(swapped: Array, stay: Array, toggle: Array) -> list[int]:
    """Viterbi over two states, given the cost of a frame being swapped, and of a step keeping or changing state."""
    totals = np.array([0, swapped[0]])
    came_from = []
    for cost, same, other in zip(swapped[1:], stay, toggle, strict=True):
        options = totals + np.array([[same, other], [other, same]])
        came_from.append(options.argmin(axis=1))
        totals = options.min(axis=1) + np.array([0, cost])
    states = [int(totals.argmin())]
    for choices in reversed(came_from):
        states.append(choices[states[-1]])
    return states[::-1]
