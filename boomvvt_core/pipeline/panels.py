"""Putting an edited panel back into its frame."""

import numpy as np

from ..category import Category
from ..errors import Refusal
from ..geometry import Array, Box, View, resize
from ..host.sampling import BLACK_CAUSES
from ..keyframes.realign import realign
from ..pose.subject import Subject
from ..region.bystanders import bystanders
from ..region.edit_area import kept_face
from ..region.masks import blend, soft_edged
from ..region.matte import to_box
from ..region.outlines import LARGEST
from .keyframes import Patch, is_black

FEATHER = 0.04  # torso lengths


def check_not_black(panel: Array, original: Array, frame: int) -> None:
    if is_black(panel, original):
        raise Refusal(f"The try-on of frame {frame} came out black. {BLACK_CAUSES}")


def with_panel(
    picture: Array, panel: Array, view: View, subject: Subject, frame: int, old: Array, category: Category
) -> Array:
    """A copy of a frame with its edited `view` put back, realigned, and with the face and other people kept."""
    skeleton, original, size = subject.skeleton(frame), view.picture(picture), subject.size
    check_not_black(panel, original, frame)
    garment = LARGEST[category].draw(skeleton, view) | view.mask(old, size)
    aligned = resize(realign(np.ascontiguousarray(panel), original, ~garment), view.box.size)

    box = view.box.clipped(size)
    inside, feather = View(box, box.size), FEATHER * skeleton.torso
    kept = kept_face(subject, frame, inside.mask(old, size), inside)
    kept |= bystanders(picture[box.slices], inside, subject, frame, LARGEST[category].draw(skeleton, inside))
    matte = to_box(1 - soft_edged(kept, feather), inside, size, feather)
    panel_part = Box(box.x - view.box.x, box.y - view.box.y, *box.size)
    return Patch(box, blend(picture[box.slices], aligned[panel_part.slices], matte)).over(picture)
