"""Hands in front of the garment. The source's stay, unless the model has drawn them somewhere else."""

import cv2
import numpy as np

from ..geometry import Array, disc
from ..pose.skeleton import Skeleton
from .matte import DRIFT
from .ops import distance_to, erode, fill_holes, grow, surroundings, touching
from .palette import coloured_like
from .skin import may_be_skin, to_ycrcb

RADIUS = 0.22  # torso lengths
ENCLOSED = 0.15  # torso lengths: half the widest gap in a garment that is taken for something in front of it
EXTRA_HAND = 0.008  # square torso lengths, about a fifth of a hand
ODDS = 3
STRAY = 0.08  # torso lengths; a hand that lies further off has moved
WEIGHTS = (0.1, 1, 1)  # shade says less than hue
SAME_HAND = np.array([70, 9, 9])  # from the middle of this hand


def hand_shapes(skeleton: Skeleton) -> list[Array]:
    """Each from its wrist outwards."""
    shapes = []
    for _, elbow, wrist in skeleton.arms:
        forearm = wrist - elbow
        points = disc(wrist + 0.25 * forearm, RADIUS * skeleton.torso)
        shapes.append(points[(points - wrist) @ forearm >= 0])
    return shapes


def round_hand(hand: Array, torso: float) -> tuple[slice, slice]:
    """The part of the picture that says anything about this hand."""
    return surroundings(hand, 2 * RADIUS * torso + 4)


def without_holes(garment: Array, hands: Array) -> Array:
    """A hole is a print or a button that the mask has missed, unless a hand lies there."""
    filled = fill_holes(garment)
    return filled & ~touching(filled & ~garment, hands)


def shows_another_hand(made: Array, old: Array, new: Array, hand: Array, torso: float) -> bool:
    """Whether the model's hand lies on the source's cloth. It will be pasted, so the source's must not stay too."""
    uncovered = erode(old & ~new & hand, 0.01 * torso + 1)
    least = EXTRA_HAND * torso**2
    # A slimmer garment uncovers the wall there too.
    return bool(uncovered.sum() > least and (uncovered & _own_skin(made, new, hand, torso)).sum() > least)


def hand_in_front(source: Array, old: Array, hand: Array, torso: float) -> Array:
    """The source's skin where it meets the old garment. A model often blends such a hand into the new cloth."""
    gap = hand & ~old & erode(grow(old, ENCLOSED * torso), ENCLOSED * torso)
    colours = to_ycrcb(source)
    skin = gap & may_be_skin(colours) | touching(_own_skin(source, old, hand, torso), grow(old, 3))
    if skin.sum() < EXTRA_HAND * torso**2 / 2:
        return np.zeros_like(old)
    own = np.median(colours[skin], axis=0)
    alike = hand & ~old & (cv2.inRange(colours, own - SAME_HAND, own + SAME_HAND) > 0)
    # Blur mixes the old garment into the fingers' edges.
    cloth = np.median(colours[old & grow(skin, ENCLOSED * torso + 3)], axis=0)
    from_skin, from_cloth = (np.linalg.norm((colours[alike] - each) * WEIGHTS, axis=1) for each in (own, cloth))
    alike[alike] = from_skin < from_cloth / 2
    return erode(grow(touching(alike, skin), 1), 2)


def stray_fingers(made: Array, kept: Array, old: Array, new: Array, hand: Array, torso: float) -> Array:
    """The model's hand where it sticks out from behind the source's `kept` one, with no cloth behind it."""
    if not kept.any():
        return kept
    behind = erode(grow((old | new) & ~hand, RADIUS * torso), RADIUS * torso) | grow(old, DRIFT)
    beside = hand & ~behind & grow(kept, STRAY * torso)
    fingers = touching(beside & (may_be_skin(to_ycrcb(made)) | grow(kept, 3)), grow(kept, 3))
    return grow(fingers, 3) & ~behind


def _own_skin(picture: Array, cloth: Array, hand: Array, torso: float) -> Array:
    """A wall may be beige, so skin must also differ from what lies round the hand."""
    near = surroundings(hand, ENCLOSED * torso)
    distance = distance_to(hand[near])
    around = (distance > ENCLOSED * torso / 2) & (distance <= ENCLOSED * torso) & ~cloth[near]
    bare = hand[near] & ~cloth[near]
    skin = np.zeros_like(hand)
    skin[near] = bare & coloured_like(picture[near], bare, around, ODDS) & may_be_skin(to_ycrcb(picture[near]))
    return skin
