"""The part of every frame that a try-on may change: the old garment and the new."""

from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np

from ..config import Category
from ..geometry import Array, Box, View, disc, size_of
from ..pose.faces import face_outline
from ..pose.skeleton import Skeleton
from ..pose.subject import Subject
from .envelope import Envelope, draw_shapes, measure
from .ops import changed, corners_of, erode, fill_holes, grow, grow_roughly, touching
from .outlines import POSSIBLE, USUAL, head_shape

# Torso lengths round the edit area that the model sees, on the frame where it reaches furthest.
CONTEXT = 0.18  # Rounding a box up to whole tokens adds about 0.02
CHANGE_REACH = 0.22  # torso lengths beyond the edit area in which a visible change is taken for cloth
HEAD_MARGIN = 0.1  # torso lengths
QUIET_MARGIN = 0.3  # torso lengths round any garment, which show how much an edit changes by accident
INSET = 0.06  # torso lengths; masks that are carried by pose are unsure at their edges
MOSTLY = 0.4  # of a mask that may be only the pose's outline
THINNEST = 0.03  # torso lengths; thinner change is an outline that moved by a pixel


@dataclass(frozen=True, eq=False)
class EditArea:
    subject: Subject
    region: Array  # [N, h, w] the old garment
    envelopes: dict[int, Envelope]  # the new garment on each keyframe, the primary first
    # SAM's old and new garment on each keyframe. The new is empty where there is no still.
    seeds: dict[int, tuple[Array, Array]] = field(default_factory=dict)
    keep: Array | None = None  # [N or 1, h, w] what is to stay the source's

    def envelope(self, frame: int) -> Envelope:
        """The primary keyframe's, with those of the shot's keyframes on either side."""
        first = max((cut for cut in self.subject.cuts if cut <= frame), default=0)
        stop = min((cut for cut in self.subject.cuts if cut > frame), default=len(self.subject))
        primary = next(iter(self.envelopes))
        before = max((key for key in self.envelopes if first <= key <= frame), default=primary)
        after = min((key for key in self.envelopes if frame <= key < stop), default=primary)
        return reduce(or_, (self.envelopes[key] for key in (primary, before, after)))

    def old(self, frame: int, view: View) -> Array:
        return view.mask(self.region[frame], self.subject.size)

    def kept(self, frame: int, view: View) -> Array:
        if self.keep is None:
            return view.blank() > 0
        return view.mask(self.keep[frame % len(self.keep)], self.subject.size)

    def draw(self, frame: int, view: View) -> Array:
        return self.old(frame, view) | self.envelope(frame).draw(self.subject.skeleton(frame), view)

    def rough_cloth(self, frame: int, view: View, source: Array, dressed: Array) -> tuple[Array, Array]:
        """What is surely the old garment and the new, in two pictures of that frame, where SAM has not looked."""
        skeleton = self.subject.skeleton(frame)
        old = self.old(frame, view)
        outline = self.envelope(frame).draw(skeleton, view)
        inset = INSET * skeleton.torso * view.scale
        new = outline & surely_new(fill_holes(changed(source, dressed, ~old & ~outline)), old)
        return erode(old, inset), erode(new, inset)

    def reach(self, frame: int, view: View, drawn: Array) -> Array:
        """The area as `draw` gives it, with all that lies near enough to be pasted back."""
        return grow_roughly(drawn, CHANGE_REACH * self.subject.torso[frame] * view.scale)

    def bounds(self, frames: range, context: float = CONTEXT) -> Box:
        """Holds the area throughout, with context, and with the head when it is in view."""
        corners = []
        for frame in frames:
            skeleton = self.subject.skeleton(frame)
            shapes = [*self.envelope(frame).shapes(skeleton), *corners_of(self.region[frame], self.subject.size)]
            corners.append(Box.around(np.vstack(shapes or [skeleton.joints]), context * skeleton.torso).corners)
            if face_outline(self.subject, frame) is not None:
                corners.append(Box.around(head_shape(skeleton), HEAD_MARGIN * skeleton.torso).corners)
        return Box.around(np.vstack(corners))


def surely_new(change: Array, old: Array) -> Array:
    """What is as it was is an arm or the wall, unless the new garment is much like the old."""
    return change if (change & old).sum() > MOSTLY * old.sum() else old | change


def kept_face(subject: Subject, frame: int, old: Array, view: View) -> Array:
    """The face, less any old sleeve that passes in front of it. A back view has none."""
    outline = face_outline(subject, frame, even_if_cut=True)
    skeleton = subject.skeleton(frame)
    if outline is None or subject.facing[frame] < -0.5:
        return np.zeros_like(old)
    forearms = [np.vstack([disc(end, 0.15 * skeleton.torso) for end in arm[1:]]) for arm in skeleton.arms]
    return draw_shapes([outline], view) & ~(old & draw_shapes(forearms, view))


def measure_new_garment(
    source: Array,
    dressed: Array,
    redrawn: Box,
    segmented: Array | None,
    skeleton: Skeleton,
    category: Category,
) -> Envelope:
    """From what changed within `redrawn`, and from SAM, which also finds white cloth on a white wall."""
    reach = Box.around(np.vstack(POSSIBLE[category].shapes(skeleton)), QUIET_MARGIN * skeleton.torso)
    view = View.capped(Box.around(np.clip(reach.corners, *redrawn.corners)).clipped(size_of(source)), 384)
    possible = POSSIBLE[category].draw(skeleton, view)
    thinnest = THINNEST * skeleton.torso * view.scale
    difference = changed(view.picture(source), view.picture(dressed), ~possible) & possible
    garment = difference & grow(erode(difference, thinnest), 2 * thinnest)
    if segmented is not None:
        garment |= view.mask(segmented, size_of(source)) & possible
    garment = touching(garment, USUAL[category].draw(skeleton, view))
    return measure(garment, skeleton, view, category.has_sleeves)
