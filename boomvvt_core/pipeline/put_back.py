"""An edited panel, put back into its frame."""

import numpy as np

from ..config import Category
from ..errors import UserError
from ..geometry import Array, Box, View, resize
from ..host.sampler_settings import BLACK_CAUSES
from ..keyframes.realign import realign
from ..masks.bystanders import bystanders
from ..masks.edit_area import kept_face
from ..masks.matte import to_box
from ..masks.ops import blend, soft_edged
from ..masks.outlines import LARGEST, USUAL
from ..pose.subject import Subject
from .keyframes import Patch, is_black

FEATHER = 0.04  # torso lengths
LEAST_BACKGROUND = 0.2  # of a panel, to measure its drift on


def check_not_black(panel: Array, original: Array, frame: int) -> None:
    if is_black(panel, original):
        raise UserError(f"The try-on of frame {frame} came out black. {BLACK_CAUSES}")


def with_panel(
    picture: Array, panel: Array, view: View, subject: Subject, frame: int, old: Array, category: Category
) -> Array:
    """A copy of a frame with its edited `view` put back, realigned, and with the face and other people kept."""
    skeleton = subject.skeleton(frame)
    original = view.picture(picture)
    size = subject.size
    check_not_black(panel, original, frame)
    garment = LARGEST[category].draw(skeleton, view) | view.mask(old, size)
    if garment.mean() > 1 - LEAST_BACKGROUND:
        garment = USUAL[category].draw(skeleton, view) | view.mask(old, size)
    aligned = resize(realign(np.ascontiguousarray(panel), original, ~garment), view.box.size)

    box = view.box.clipped(size)
    inside = View(box, box.size)
    feather = FEATHER * skeleton.torso
    protected = kept_face(subject, frame, inside.mask(old, size), inside)
    protected |= bystanders(picture[box.slices], inside, subject, frame, LARGEST[category].draw(skeleton, inside))
    matte = to_box(1 - soft_edged(protected, feather), inside, size, feather)
    panel_part = Box(box.x - view.box.x, box.y - view.box.y, *box.size)
    return Patch(box, blend(picture[box.slices], aligned[panel_part.slices], matte)).over(picture)
