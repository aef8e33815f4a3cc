"""The garment in a frame of the result, against the product's photo."""

import math

from ..geometry import Array, Box, View
from ..masks.edit_area import EditArea
from ..masks.ops import grow
from ..product.match import Match, compare
from ..product.reference import Product
from .garment_box import garment_box

TORSO = 256  # pixels at most
SCENE = 0.4  # torso lengths round the garment, which show the light


def match_in(area: EditArea, product: Product, frame: int, source: Array, result: Array) -> Match:
    subject = area.subject
    torso = float(subject.torso[frame])
    box = Box.around(garment_box(area, frame).corners, SCENE * torso).clipped(subject.size)
    view = View.capped(box, math.ceil(max(box.size) * TORSO / torso))
    after = view.picture(result)
    _, cloth = area.rough_cloth(frame, view, view.picture(source), after)
    scene = ~grow(area.draw(frame, view), 0.05 * torso * view.scale)
    return compare(product, after, cloth, scene, float(subject.facing[frame]), rough=True)
