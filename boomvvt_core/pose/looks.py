"""The colours that a person wears, which tell them from another when place and motion cannot."""

import cv2
import numpy as np

from ..geometry import Array, size_of
from .keypoints import HIPS, KNEES, SHOULDERS, seen
from .skeleton import complete, torso_lengths

ANOTHER_PERSON = 18  # Lab distance
LIGHTNESS = 0.5  # its weight: walking through shade changes it far more than hue
UNKNOWN = 0.5
NO_LOOK = np.full((2, 3), np.nan, np.float32)
_ALONG = np.linspace(0.2, 0.8, 6)[:, None, None]
_ACROSS = np.linspace(0.2, 0.8, 5)[:, None]


def look_of(picture: Array, person: Array) -> Array:
    """[2, 3] the mean colour of the chest and of the thighs; NaN for a part that is out of view."""
    look = NO_LOOK.copy()
    torso = float(torso_lengths(person[None])[0])
    if not torso:
        return look
    shoulders, hips, knees = complete(person, torso).joints[[SHOULDERS, HIPS, KNEES]]
    flanks = shoulders + _ALONG * (hips - shoulders)
    chest = flanks[:, :1] + _ACROSS * (flanks[:, 1:] - flanks[:, :1])
    for part, (points, joints) in enumerate([(chest, SHOULDERS), (hips + _ALONG * (knees - hips), KNEES)]):
        inside = ((points >= 0) & (points < size_of(picture))).all(axis=2)
        if seen(person[joints]).any() and inside.mean() > 0.5:
            columns, rows = points[inside].astype(int).T
            mean = picture[rows, columns].mean(axis=0, dtype=np.float32) / 255
            look[part] = cv2.cvtColor(mean[None, None], cv2.COLOR_RGB2Lab)[0, 0] * (LIGHTNESS, 1, 1)
    return look


def unlikeness(first: Array, second: Array) -> Array:
    """From 1 up, two looks are two people. The most different part decides, since everyone wears jeans."""
    return np.nan_to_num(np.fmax.reduce(np.linalg.norm(first - second, axis=-1), axis=-1) / ANOTHER_PERSON, nan=UNKNOWN)
