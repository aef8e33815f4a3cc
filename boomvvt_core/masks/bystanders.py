"""The pixels of other people who come close, which a try-on must leave as they are.

A skeleton's outline is too loose for this: it would keep a halo of the old garment round a passer-by. So the outline
only seeds GrabCut, and colour finds the edge.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from ..geometry import Array, Box, View, disc, resize, size_of
from ..pose.skeleton import Skeleton, complete, torso_lengths
from ..pose.subject import Subject
from .envelope import Envelope, draw_shapes
from .ops import grow, resize_mask
from .outlines import BODY, head_shape

CORE = Envelope.through(
    arm=[(0, 0.04), (2, 0.03)], flank=[(0, 0.03), (3, 0.04)], centre=[(-0.4, 0.04), (0, 0.08), (1, 0.08)]
)
LOOSENESS = 0.15  # torso lengths by which clothes may pass the body's outline
OTHER_DEPTH = 0.06  # a difference in size or in footing, in torso lengths, that puts one person behind the other
CUT_SIDE = 256  # pixels


def nearby(subject: Subject, frame: int, box: Box) -> Iterator[Skeleton]:
    """The other people who reach into `box`."""
    for body in subject.others[frame] if subject.others else ():
        if torso := float(torso_lengths(body[None])[0]):
            skeleton = complete(body, torso)
            reach = Box.around(skeleton.joints[1:14], 0.5 * torso).corners
            if (reach[0] < box.corners[1]).all() and (box.corners[0] < reach[1]).all():
                yield skeleton


def is_crowded(subject: Subject, frame: int) -> bool:
    return bool(subject.others) and any(nearby(subject, frame, Box.around(subject.skeleton(frame).joints[1:14])))


def bystanders(picture: Array, view: View, subject: Subject, frame: int, garment: Array) -> Array:
    """In `picture`, which is `view` of the source. `garment` may cover someone who stands behind, and nobody else."""
    protected = np.zeros_like(garment)
    own = subject.skeleton(frame)
    for other in nearby(subject, frame, view.box):
        nearer = nearer_by(other, own)
        visible = _visible(picture, view, other, own, in_front=nearer > OTHER_DEPTH)
        protected |= visible & ~garment if nearer < -OTHER_DEPTH else visible
    return protected


def nearer_by(other: Skeleton, own: Skeleton) -> float:
    """Whoever is nearer the camera is larger, and stands lower in the picture."""
    footing = other.flanks[:, 3, 1].max() - own.flanks[:, 3, 1].max()
    return float((other.torso - own.torso + footing / 2) / 2 / own.torso)


def _visible(picture: Array, view: View, other: Skeleton, own: Skeleton, in_front: bool) -> Array:
    small = View(view.box, View.capped(Box.whole(view.size), CUT_SIDE).size)
    theirs, ours = (draw_shapes([*BODY.shapes(each), head_shape(each)], small) for each in (other, own))
    core, own_core = (
        draw_shapes([*CORE.shapes(each), disc(each.head, 0.1 * each.torso)], small) for each in (other, own)
    )
    loose = grow(theirs, LOOSENESS * other.torso * small.scale)
    sure = core if in_front else core & ~ours
    likely = theirs & ~own_core if in_front else theirs & ~ours
    labels = np.select([sure, likely, loose], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    if min((sure | likely).sum(), (~(sure | likely)).sum()) >= 20:  # or there are too few colours to learn
        cv2.setRNGSeed(0)  # GrabCut starts from random clusters
        behind, before = np.zeros((2, 1, 65))
        cv2.grabCut(resize(picture, small.size), labels, (0, 0, 0, 0), behind, before, 3, cv2.GC_INIT_WITH_MASK)
    return resize_mask((labels == cv2.GC_FGD) | (labels == cv2.GC_PR_FGD), size_of(picture))
