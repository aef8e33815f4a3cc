"""One frame of the source and of the result, round the garment, at one scale for people of any size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..flow import SMALLEST_SIDE
from ..geometry import Array, View
from ..masks.edit_area import INSET, EditArea
from ..masks.ops import erode
from ..product.colours import length_of, to_lab
from .garment_box import garment_box

TORSO = 128  # pixels at most
REDRAWN = 8  # ΔE
LEAST_CLOTH = 0.03  # square torso lengths; less says nothing about a garment


@dataclass(frozen=True, eq=False)
class Side:
    picture: Array
    lab: Array
    cloth: Array | None  # None where too little of it shows


@dataclass(frozen=True, eq=False)
class Closeup:
    view: View
    source: Side
    result: Side
    shown: float  # of the new garment, in square torso lengths

    @classmethod
    def of(cls, area: EditArea, frame: int, source: Array, result: Array) -> Self:
        skeleton = area.subject.skeleton(frame)
        box = garment_box(area, frame).clipped(area.subject.size)
        scale = min(TORSO / skeleton.torso, 1)
        view = View(box, (max(round(box.w * scale), SMALLEST_SIDE), max(round(box.h * scale), SMALLEST_SIDE)))
        before = view.picture(source)
        after = view.picture(result)
        torso = skeleton.torso * scale
        labs = (to_lab(before), to_lab(after))
        old = area.old(frame, view)
        # What is as it was, and is not the old garment, is a wall, a limb or something held.
        new = area.envelope(frame).draw(skeleton, view) & (old | (length_of(labs[1] - labs[0]) > REDRAWN))

        def inner(cloth: Array) -> Array | None:
            inside = erode(cloth, INSET * torso)
            return inside if np.count_nonzero(inside) > LEAST_CLOTH * torso**2 else None

        shown = np.count_nonzero(new) / torso**2
        return cls(view, Side(before, labs[0], inner(old)), Side(after, labs[1], inner(new)), shown)
