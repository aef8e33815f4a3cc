"""The piece of the chosen category among all that a figure wears. There is no pose, so the pieces' order decides."""

from dataclasses import dataclass

import numpy as np

from ..config import Category
from ..geometry import Array
from ..masks.ops import erode, fill_holes, grow, touching
from ..masks.sam import Sam
from .shapes import area, bounds, grid, shapes_at, share_in
from .wearer import has_head, may_be_skin, neck_row, rows_of, shoulder_row, skin_of

PROMPTS = 24
SMALLEST = 0.05  # of the figure
CLOTHED = 0.6  # of the figure less its skin: what the pieces must account for
THIN = 0.025  # of the figure's width: slivers between two masks
COMPLETE = 0.7  # of a piece and all that may belong to it


@dataclass(frozen=True, eq=False)
class Piece:
    cloth: Array | None  # None if too much that may belong to it is left over
    extent: Array  # with whatever may be a sleeve, a strap or a hem of another colour


def find_piece(sam: Sam, lab: Array, rough_figure: Array, category: Category) -> Piece | None:
    """None if the clothes cannot be told apart. SAM has looked at the picture."""
    shapes = shapes_at(sam, grid(rough_figure, PROMPTS))
    figure = next((shape for shape in shapes if _is_whole_figure(shape, rough_figure)), rough_figure)
    shapes = [shape for shape in shapes if share_in(shape, figure) > 0.85]
    skin = _skin(lab, figure, shapes)
    pieces = [shape for shape in shapes if _may_be_cloth(shape, figure, skin)]
    covered = figure & ~skin & _rows_from(shoulder_row(figure), figure)
    pairs = [(top, bottom) for top in pieces for bottom in pieces if _is_stacked(top, bottom, figure)]
    outfits = [pair for pair in pairs if share_in(covered, pair[0] | pair[1]) > CLOTHED]
    singles = [piece for piece in pieces if share_in(covered, piece) > CLOTHED]
    nothing = np.zeros_like(figure)
    if category is Category.FULL:
        wholes = [*singles, *(top | bottom for top, bottom in outfits)]
        return _piece(max(wholes, key=area), nothing, covered, figure) if wholes else None
    if outfits:
        top, bottom = _best_split(outfits, category)
        if category is Category.LOWER:
            return _piece(bottom, top | _rows_above(bottom), covered, figure)
        return _piece(top, bottom, covered, figure)
    if singles and _may_be_alone(singles[0], figure, category):
        return _piece(singles[0], nothing, covered, figure)
    return None


def _is_whole_figure(shape: Array, rough_figure: Array) -> bool:
    """SAM's outline has the white cloth that a white backdrop hid, and none of the furniture."""
    if share_in(shape, rough_figure) < 0.75 or share_in(rough_figure, shape) < 0.45:
        return False
    return bounds(shape).h > 0.9 * bounds(rough_figure).h


def _skin(lab: Array, figure: Array, shapes: list[Array]) -> Array:
    """SAM often gives the face and the limbs as one shape, with their shadows and highlights."""
    skin = skin_of(lab, figure)
    face = skin & rows_of(figure, 0, 0.12)
    toned = may_be_skin(lab)
    bare = [shape for shape in shapes if share_in(face, shape) > 0.3 and share_in(shape, toned) > 0.8]
    return np.any([skin, *bare], axis=0)


def _may_be_cloth(shape: Array, figure: Array, skin: Array) -> bool:
    if share_in(figure, shape) < SMALLEST or share_in(shape, skin) > 0.5:
        return False
    if skin.any() and share_in(skin, shape) > 0.8:
        return False
    return not has_head(figure) or share_in(figure & rows_of(figure, 0, 0.05), shape) < 0.5


def _may_be_alone(piece: Array, figure: Array, category: Category) -> bool:
    """Whether the only piece in view can be of the category."""
    box = bounds(piece)
    if category is Category.LOWER:
        return bool(figure[0].sum() > 0.5 * box.w)  # the photo is from the waist down
    if box.y > shoulder_row(figure) + 0.25 * bounds(figure).h:
        return False  # a skirt, under a top that was not found
    # A long one may be a top and trousers of one colour.
    return category is Category.OUTER or box.h < 1.7 * box.w


def _rows_from(row: int, like: Array) -> Array:
    return np.arange(len(like))[:, None] >= row


def _rows_above(piece: Array) -> Array:
    return ~_rows_from(bounds(piece).y, piece)


def _is_stacked(top: Array, bottom: Array, figure: Array) -> bool:
    above = bounds(top)
    below = bounds(bottom)
    if min(above.w, below.w) < 0.4 * max(above.w, below.w):
        return False
    starts_lower = below.y > above.y + 0.35 * above.h
    ends_lower = below.y + below.h > above.y + above.h - 0.05 * bounds(figure).h
    adjoins = below.y < above.y + above.h + 0.2 * bounds(figure).h
    return starts_lower and ends_lower and adjoins and area(top & bottom) < 0.1 * min(area(top), area(bottom))


def _best_split(outfits: list[tuple[Array, Array]], category: Category) -> tuple[Array, Array]:
    """Blocks of colour give several splits that are about as good. The one that leaves the piece largest cuts none."""
    most = max(area(top | bottom) for top, bottom in outfits)
    good = [(top, bottom) for top, bottom in outfits if area(top | bottom) > 0.93 * most]
    chosen = 1 if category is Category.LOWER else 0
    return max(good, key=lambda outfit: area(outfit[chosen]))


def _piece(cloth: Array, others: Array, covered: Array, figure: Array) -> Piece:
    thin = max(THIN * bounds(figure).w, 1)
    cloth = cloth | (fill_holes(cloth) & covered & ~others)
    left_over = grow(erode(covered & ~cloth & ~others, thin), thin)
    extent = cloth | touching(left_over, grow(cloth, 2 * thin))
    is_complete = area(cloth) > COMPLETE * area(extent)
    if not (others & _rows_above(cloth)).any():
        # SAM may leave out straps, a yoke or a collar.
        extent = extent | (figure & _rows_from(neck_row(figure), figure) & _rows_above(cloth))
    return Piece(cloth if is_complete else None, extent)
