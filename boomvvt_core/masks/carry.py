"""Moving a mask from one pose to a nearby one, bone by bone."""

import cv2
import numpy as np

from ..geometry import Array, View
from ..pose.skeleton import Skeleton
from .envelope import segment_distances
from .ops import fill_holes, grow

JITTER = 0.025  # torso lengths by which a joint wanders from frame to frame
SHARED = 0.08  # torso lengths; cloth about as near to two bones follows both, so that no crack opens


class CarriedMask:
    def __init__(self, mask: Array, skeleton: Skeleton, view: View, sleeves: bool) -> None:
        self.sleeves = sleeves  # or else a hand beside the hip would take a piece of the trousers with it
        self.view = view
        self.torso = skeleton.torso
        self.bones = _bones(skeleton, view, sleeves)
        rows, columns = np.nonzero(mask)
        distances = segment_distances(np.column_stack([columns, rows]), self.bones[:, 0], self.bones[:, 1])
        follows = distances <= distances.min(axis=1, keepdims=True) + SHARED * skeleton.torso * view.scale
        self.pieces = np.zeros((len(self.bones), *mask.shape), np.uint8)
        self.pieces[:, rows, columns] = follows.T

    def at(self, skeleton: Skeleton) -> Array:
        moved = self.view.blank()
        for piece, old, new in zip(self.pieces, self.bones, _bones(skeleton, self.view, self.sleeves), strict=True):
            matrix = cv2.getAffineTransform(_triangle(old, self.torso), _triangle(new, skeleton.torso))
            moved |= cv2.warpAffine(piece, matrix, self.view.size, flags=cv2.INTER_NEAREST)
        return fill_holes(grow(moved > 0, JITTER * skeleton.torso * self.view.scale))


def _bones(skeleton: Skeleton, view: View, sleeves: bool) -> Array:
    """[bones, 2 ends, 2]. The centre line carries the chest and whatever hangs between the legs."""
    lines = [*(skeleton.arms if sleeves else ()), *skeleton.flanks, skeleton.flanks.mean(axis=0)]
    return view.points(np.array([line[i : i + 2] for line in lines for i in range(len(line) - 1)]))


def _triangle(bone: Array, torso: float) -> Array:
    """A limb's length changes with the view, but its width only with the body's size."""
    along = bone[1] - bone[0]
    along = along if np.linalg.norm(along) > 2 else np.array([0, 2])
    across = along[::-1] * (-1, 1) / np.linalg.norm(along) * torso
    return (bone[0] + np.array([(0, 0), along, across])).astype(np.float32)
