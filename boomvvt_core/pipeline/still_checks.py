"""Judging one take of a still, before any video is paid for."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..cache.disk import Cache
from ..config import Category
from ..geometry import Array, Box, View, disc, resize
from ..masks.bystanders import CORE
from ..masks.continuity import match_colour
from ..masks.edit_area import INSET, surely_new
from ..masks.envelope import draw_shapes
from ..masks.ops import blurred_difference, changed, erode, fill_holes, grow, touching
from ..masks.outlines import LARGEST, USUAL
from ..masks.palette import coloured_like
from ..masks.sam import Sam
from ..pose.skeleton import Skeleton
from ..pose.subject import Subject
from ..product.match import Match, compare
from ..product.reference import Product
from .garment_mask import segmented

JUDGED_AT = 512  # pixels
THICK = 0.03  # torso lengths; thinner change is an outline that has moved
EDGE = 0.04  # torso lengths
CUT = 0.08  # torso lengths of a box's edge that a garment must lie along to be cut by it
REDRAWN = 12  # levels
LEAST_REDRAWN = 0.08  # of the garment's place
OTHER_COLOUR = 40  # levels
MOVED = 0.5  # of the head, or of the limbs outside the garment


class Fault(IntEnum):
    """From the mildest."""

    NONE = 0
    UNLIKE = 1
    MOVED = 2
    UNCHANGED = 3


@dataclass(frozen=True)
class Verdict:
    fault: Fault = Fault.NONE
    distance: float = 0  # from the product's photo; 1 is the limit
    reason: str = ""
    earlier: tuple[str, ...] = ()  # why each other take was set aside

    @property
    def rank(self) -> tuple[int, float]:
        return self.fault, self.distance

    def __str__(self) -> str:
        if not self.earlier:
            return self.reason
        return f"{self.reason} The best of {len(self.earlier) + 1} takes. Set aside: {' '.join(self.earlier)}".strip()


@dataclass(frozen=True, eq=False)
class Take:
    """A frame before and after one edit of `box`."""

    frame: int
    box: Box
    before: Array
    after: Array
    panel: Array  # `box` as the model drew it, with its own face
    place: Array  # where the garment that is replaced lies, in the whole frame at any size


@dataclass(frozen=True, eq=False)
class StillChecker:
    subject: Subject
    category: Category
    product: Product
    sam: Sam | None
    cache: Cache

    def is_cut_off(self, take: Take) -> bool:
        """Whether the new garment runs into an edge of its box that lies inside the frame."""
        skeleton = self.subject.skeleton(take.frame)
        view, before, after = self._pictures(take)
        torso = skeleton.torso * view.scale
        garment = self._new_cloth(before, after, skeleton, view)
        # A redrawn wall may reach the edge too, but not in the garment's colours.
        worn = garment & erode(USUAL[self.category].draw(skeleton, view), INSET * torso)
        garment = touching(garment & coloured_like(after, worn, ~garment), worn)
        width = round(EDGE * torso) + 1
        first, last = take.box.corners
        edges = (
            (garment[:, :width].any(axis=1), first[0] > 0),
            (garment[:width].any(axis=0), first[1] > 0),
            (garment[:, -width:].any(axis=1), last[0] < self.subject.size[0]),
            (garment[-width:].any(axis=0), last[1] < self.subject.size[1]),
        )
        return any(is_inside and np.count_nonzero(along) > CUT * torso for along, is_inside in edges)

    def judge(self, take: Take) -> Verdict:
        skeleton = self.subject.skeleton(take.frame)
        view, before, after = self._pictures(take)
        torso = skeleton.torso * view.scale
        place = view.mask(take.place, self.subject.size)
        elsewhere = ~LARGEST[self.category].draw(skeleton, view) & ~place
        untinted = match_colour(after[None], before[None], elsewhere[None])[0]
        change = blurred_difference(before, untinted, 5)
        cloth = self._new_cloth(before, after, skeleton, view)
        match = self._against_the_photo(take, view, cloth, place)

        core = erode(place, 2 * THICK * torso)
        redrawn = erode(change > REDRAWN, THICK * torso / 2)
        if (redrawn & core).sum() < LEAST_REDRAWN * core.sum():
            if match.judged and match.passed and self.product.front.is_outlined:
                return Verdict(Fault.UNLIKE, 1, "It has hardly changed, but the old garment is much like the photo.")
            return Verdict(Fault.UNCHANGED, match.distance, "It still shows the old garment.")
        head = draw_shapes([disc(skeleton.head, 0.15 * skeleton.torso)], view)
        limbs = draw_shapes(CORE.shapes(skeleton), view) & elsewhere
        for part in (head, limbs):
            if part.sum() > 0.02 * torso**2 and (change[part] > OTHER_COLOUR).mean() > MOVED:
                return Verdict(Fault.MOVED, match.distance, "The person has moved.")
        return Verdict(Fault.NONE if match.passed else Fault.UNLIKE, match.distance, match.reason)

    def _against_the_photo(self, take: Take, view: View, changed_cloth: Array, place: Array) -> Match:
        skeleton = self.subject.skeleton(take.frame)
        margin = 0.1 * skeleton.torso * view.scale
        cloth = view.blank() > 0
        if self.sam:
            cloth = view.mask(segmented(self.sam, take.after, skeleton, self.category, self.cache), self.subject.size)
        is_rough = not cloth.any()
        if is_rough:
            cloth = erode(surely_new(fill_holes(changed_cloth), place), INSET * skeleton.torso * view.scale)
        scene = ~grow(cloth | changed_cloth | place, margin)
        facing = float(self.subject.facing[take.frame])
        return compare(self.product, view.picture(take.after), cloth, scene, facing, is_rough)

    def _pictures(self, take: Take) -> tuple[View, Array, Array]:
        view = View.capped(take.box, JUDGED_AT)
        return view, view.picture(take.before), resize(take.panel, view.size)

    def _new_cloth(self, before: Array, after: Array, skeleton: Skeleton, view: View) -> Array:
        thick = THICK * skeleton.torso * view.scale
        change = changed(before, after, ~LARGEST[self.category].draw(skeleton, view))
        return touching(grow(erode(change, thick), thick), USUAL[self.category].draw(skeleton, view))
