"""What changed that a try-on should have left alone."""

import math

import cv2
import numpy as np

from ..geometry import Array, Box, View
from ..masks.edit_area import EditArea, kept_face
from ..masks.ops import erode, grow
from ..pose.faces import face_outline
from ..product.colours import length_of, to_lab

FRAME_SIDE = 512
FACE_SIDE = 64
MARGIN = 0.15  # torso lengths beyond the edit area in which cloth may swing
PATCH = 0.25  # torso lengths, about a hand
FACE_INSET = 0.12  # of the face's size, since a collar may reach the chin


def outside_change(area: EditArea, frame: int, source: Array, result: Array) -> float:
    """The mean ΔE of the worst patch, so a lost hand counts although most of the frame is untouched."""
    subject = area.subject
    view = View.capped(Box.whole(area.subject.size), FRAME_SIDE)
    difference = _difference(view, source, result)
    torso = float(subject.torso[frame]) * view.scale
    difference[free_to_change(area, frame, view)] = 0
    side = max(round(PATCH * (torso or max(view.size) / 4)), 3)
    return float(cv2.blur(difference, (side, side)).max())


def free_to_change(area: EditArea, frame: int, view: View) -> Array:
    if not area.subject.present[frame]:
        return view.blank() > 0
    return grow(area.draw(frame, view), MARGIN * float(area.subject.torso[frame]) * view.scale)


def face_change(area: EditArea, frame: int, source: Array, result: Array) -> float:
    """The mean ΔE. NaN where no face shows."""
    if (outline := face_outline(area.subject, frame)) is None:
        return math.nan
    view = View.capped(Box.around(outline, 0.2 * np.ptp(outline, axis=0).max()).clipped(area.subject.size), FACE_SIDE)
    # A sleeve in front of the face may be the old one or the new.
    face = erode(kept_face(area.subject, frame, area.draw(frame, view), view), FACE_INSET * max(view.size))
    return float(_difference(view, source, result)[face].mean()) if face.any() else math.nan


def _difference(view: View, source: Array, result: Array) -> Array:
    return length_of(to_lab(view.picture(result)) - to_lab(view.picture(source)))
