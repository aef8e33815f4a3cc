"""Where the face is."""

import numpy as np

from ..geometry import Array, disc
from .keypoints import FACE, HEAD, seen
from .subject import Subject

# Without landmarks: an oval from the brow to the chin, in torso lengths.
OVAL_RADII = (0.15, 0.16)
OVAL_DROP = 0.045
_CIRCLE = disc(np.zeros(2), 1)


def face_outline(subject: Subject, frame: int, even_if_cut: bool = False) -> Array | None:
    """Points whose hull is the face, or its place on a back view. None when its middle is out of frame."""
    if not subject.present[frame]:
        return None
    person = subject.points[frame]
    skeleton = subject.skeleton(frame)
    landmarks = person[FACE][seen(person[FACE]), :2]
    if len(landmarks) >= 34 and np.ptp(landmarks, axis=0).min() > 0.05 * skeleton.torso:
        outline = landmarks
    elif seen(person[HEAD]).any():
        outline = skeleton.head + (_CIRCLE * OVAL_RADII + skeleton.down * OVAL_DROP) * skeleton.torso
    else:  # OpenPose finds nothing of a head from behind
        outline = skeleton.head + _CIRCLE * OVAL_RADII * skeleton.torso
    centre = outline.mean(axis=0)
    return outline if even_if_cut or ((centre >= 0).all() and (centre < subject.size).all()) else None
