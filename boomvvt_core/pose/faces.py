"""Where the face is, and the crops of it that drive Wan-Animate's expressions."""

import math

import cv2
import numpy as np

from ..geometry import Array, Box, disc, size_of
from .keypoints import FACE, HEAD, seen
from .subject import Subject

CROP_SIZE = 512
GROWTH = math.sqrt(1.3) - 1  # of each side; Wan2.2's preprocess/utils.py grows the area 1.3 times
# Without landmarks: an oval from the brow to the chin, in torso lengths.
OVAL_RADII, OVAL_DROP = (0.15, 0.16), 0.045
_CIRCLE = disc(np.zeros(2), 1)


def face_outline(subject: Subject, frame: int) -> Array | None:
    """Points whose hull is the face, or its place on a back view. None when the head is out of frame."""
    if not subject.present[frame]:
        return None
    person, skeleton = subject.points[frame], subject.skeleton(frame)
    landmarks = person[FACE][seen(person[FACE]), :2]
    if len(landmarks) >= 34 and np.ptp(landmarks, axis=0).min() > 0.05 * skeleton.torso:
        outline = landmarks
    elif seen(person[HEAD]).any():
        outline = skeleton.head + (_CIRCLE * OVAL_RADII + skeleton.down * OVAL_DROP) * skeleton.torso
    else:  # OpenPose finds nothing of a head from behind
        outline = skeleton.head + _CIRCLE * OVAL_RADII * skeleton.torso
    centre = outline.mean(axis=0)
    return outline if (centre >= 0).all() and (centre < subject.size).all() else None


def face_crop(picture: Array, outline: Array | None) -> Array:
    """Black where there is no face to crop."""
    if outline is None:
        return np.zeros((CROP_SIZE, CROP_SIZE, 3), np.uint8)
    added = np.ptp(outline, axis=0) * GROWTH
    corners = [outline.min(axis=0) - added * (0.5, 0.75), outline.max(axis=0) + added * (0.5, 0.25)]
    box = Box.around(np.floor(corners)).clipped(size_of(picture))
    return cv2.resize(picture[box.slices], (CROP_SIZE, CROP_SIZE))
