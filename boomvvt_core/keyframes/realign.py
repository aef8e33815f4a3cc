"""Undoing the few pixels of shift and zoom that an image edit comes back with."""

import cv2
import numpy as np

from ..geometry import Array, Box, size_of

FEWEST_POINTS = 8
LARGEST_DRIFT = 0.05  # of the picture; anything larger is a false match
NEGLIGIBLE = 0.3  # pixels; not worth the softening of a resample


def realign(edited: Array, original: Array, unchanged: Array) -> Array:
    """`edited`, moved onto `original` by what `unchanged` shows. A featureless background leaves it as it is."""
    drift = measure_drift(edited, original, unchanged)
    if drift is None:
        return edited
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(edited, drift, size_of(edited), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def measure_drift(edited: Array, original: Array, unchanged: Array) -> Array | None:
    """The affine map from `original` to `edited`."""
    before, after = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (original, edited))
    corners = cv2.goodFeaturesToTrack(before, 400, 0.01, 8, mask=unchanged.astype(np.uint8))
    if corners is None or len(corners) < FEWEST_POINTS:
        return None
    moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy())
    tracked = found.ravel() > 0
    if tracked.sum() < FEWEST_POINTS:
        return None
    drift, agreeing = cv2.estimateAffinePartial2D(corners[tracked], moved[tracked], ransacReprojThreshold=1)
    if drift is None or agreeing.sum() < max(FEWEST_POINTS, 0.4 * len(corners)):
        return None
    ends = Box.whole(size_of(original)).corners
    shift = np.abs(ends @ drift[:, :2].T + drift[:, 2] - ends).max()
    return drift if NEGLIGIBLE < shift < LARGEST_DRIFT * max(size_of(original)) else None
