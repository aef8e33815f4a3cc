"""One frame of the source and of the result, round the garment and the head, fine enough to show fingers."""

from dataclasses import dataclass
from typing import Self

from ..geometry import Array, Box, View, disc
from ..masks.bystanders import CORE
from ..masks.edit_area import EditArea, kept_face
from ..masks.envelope import draw_shapes
from ..masks.hands import hand_shapes
from ..masks.ops import erode, grow, touching
from ..masks.outlines import LIMBS, head_shape
from ..masks.palette import coloured_like
from ..masks.skin import may_be_skin, to_ycrcb
from ..product.colours import to_lab
from .garment_box import garment_box

TORSO = 160  # pixels at most
MARGIN = 0.3  # torso lengths more than the model sees, to take in the other clothes
CROWN = 0.2, 0.06  # torso lengths: how far above the head's middle, and its radius
LONGEST_HAIR = 0.7  # torso lengths from the head
ODDS = 3


@dataclass(frozen=True, eq=False)
class Surroundings:
    view: View
    torso: float
    source: Array
    result: Array
    source_lab: Array
    result_lab: Array
    old: Array  # the old garment's mask, which is carried by pose and may take in a hand
    hands: list[Array]  # their skin, in the source
    hair: Array
    face: Array
    body: Array  # its middle

    @classmethod
    def of(cls, area: EditArea, frame: int, source: Array, result: Array) -> Self:
        skeleton = area.subject.skeleton(frame)
        box = Box.around(garment_box(area, frame).corners, MARGIN * skeleton.torso).clipped(area.subject.size)
        view = View.capped(box, max(round(max(box.size) * TORSO / skeleton.torso), 1))
        torso = skeleton.torso * view.scale
        before = view.picture(source)
        after = view.picture(result)
        old = area.old(frame, view)
        face = kept_face(area.subject, frame, old, view)
        discs = [draw_shapes([shape], view) for shape in hand_shapes(skeleton)]
        head = draw_shapes([head_shape(skeleton)], view)

        # What is not garment is told by its colour, against the garment's middle and against the scene.
        cloth = erode(old, 0.1 * torso) & ~discs[0] & ~discs[1]
        skin = may_be_skin(to_ycrcb(before))
        near_hands = grow(discs[0] | discs[1], 0.1 * torso)
        scene = ~grow(old | head, 0.2 * torso) & ~near_hands

        def coloured_as(sample: Array) -> Array:
            return coloured_like(before, sample, cloth, ODDS) & coloured_like(before, sample, scene, ODDS)

        hands = [each & skin & coloured_as(each & skin) for each in discs]
        top = skeleton.head - CROWN[0] * skeleton.torso * skeleton.down
        crown = draw_shapes([disc(top, CROWN[1] * skeleton.torso)], view)
        strands = coloured_as(crown) & grow(head, LONGEST_HAIR * torso)
        hair = touching(grow(erode(strands, 1.5), 1.5), crown) & ~face
        body = LIMBS.draw(skeleton, view) | CORE.draw(skeleton, view)
        return cls(view, torso, before, after, to_lab(before), to_lab(after), old, hands, hair, face, body)

    @property
    def skin_and_hair(self) -> Array:
        return self.hands[0] | self.hands[1] | self.hair | self.face
