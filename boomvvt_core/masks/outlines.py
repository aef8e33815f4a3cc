"""What a pose alone says about where clothes can be."""

from ..config import Category
from ..geometry import Array, disc
from ..pose.skeleton import HEAD_RADIUS, Skeleton
from .envelope import Envelope

_TOP = Envelope.through(
    arm=[(0, 0.19), (2, 0.13)],
    flank=[(-0.25, 0.02), (0, 0.15), (1.25, 0.22)],
    centre=[(-0.25, 0.2), (0, 0.3), (1.25, 0.35)],
)
_BOTTOMS = Envelope.through(arm=[], flank=[(0.6, 0.14), (1, 0.24), (3.1, 0.18)], centre=[(0.6, 0.3), (2, 0.36)])
_JACKET = Envelope.through(
    arm=[(0, 0.22), (2.1, 0.16)], flank=[(-0.1, 0.2), (1.6, 0.27)], centre=[(-0.25, 0.3), (1.6, 0.42)]
)
_GOWN = Envelope.through(arm=[], flank=[(0.5, 0.2), (3.25, 0.45)], centre=[(0.5, 0.35), (3.25, 0.8)])
_TUNIC = Envelope.through(
    arm=[(0, 0.25), (2.25, 0.22)], flank=[(-0.2, 0.2), (1.6, 0.32)], centre=[(-0.4, 0.3), (1.6, 0.5)]
)

BODY = _TOP | _BOTTOMS | Envelope.through(arm=[(2, 0.16), (2.5, 0.16)], flank=[(3, 0.25), (3.4, 0.35)], centre=[])
LIMBS = Envelope.through(arm=[(0, 0.11), (2, 0.08)], flank=[(1, 0.14), (3, 0.09)], centre=[])

# An everyday garment of each category.
USUAL = {Category.UPPER: _TOP, Category.LOWER: _BOTTOMS, Category.FULL: _TOP | _BOTTOMS, Category.OUTER: _TOP | _JACKET}
# What is given room before the new garment has been seen.
LARGEST = {Category.UPPER: _TUNIC, Category.LOWER: _GOWN, Category.FULL: _TUNIC | _GOWN, Category.OUTER: _TUNIC | _GOWN}

_BALL_GOWN = Envelope.through(arm=[], flank=[(0.4, 0.3), (1.5, 0.7), (3.5, 1)], centre=[(0.4, 0.5), (3.5, 1.5)])
_CLOAK = Envelope.through(arm=[(0, 0.45), (2.5, 0.45)], flank=[(-0.4, 0.3), (1, 0.6)], centre=[(-0.4, 0.5), (1, 0.8)])
# Beyond this nothing is taken for the garment. It is far looser than the category: a "top" may turn out to be a coat.
POSSIBLE = {category: _BALL_GOWN if category is Category.LOWER else _BALL_GOWN | _CLOAK for category in Category}


def head_shape(skeleton: Skeleton) -> Array:
    return disc(skeleton.head, HEAD_RADIUS * skeleton.torso)
