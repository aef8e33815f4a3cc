"""Finding the garment in a product photo. A wrong crop is worse than none, so any doubt gives the whole photo."""

from dataclasses import dataclass

import numpy as np

from ..config import Category
from ..geometry import Array, Box, Size, View, resize, size_of
from ..masks.sam import Sam
from .backdrop import find_foreground
from .colours import to_lab
from .outfit import find_piece
from .salience import find_figure
from .shapes import bounds, without_specks
from .wearer import has_wearer

WORKING_SIDE = 768
SMALLEST_SIDE = 16
MARGIN = 0.08  # of the garment's longer side
WORTHWHILE = 0.8  # a crop that keeps more of the photo than this gains nothing
PACKSHOT = 0.4  # likewise on a plain backdrop, since try-on models are trained on packshots with their margins
APART = 0.25  # of the largest thing: a second one, which could be the product instead


@dataclass(frozen=True, eq=False)
class FoundGarment:
    box: Box  # to crop to, with a margin
    mask: Array | None  # the cloth, at the photo's size; None if it is not known
    sure: bool  # False: the garment was not found, and the box is the whole photo


def find_garment(photo: Array, category: Category, sam: Sam | None) -> FoundGarment:
    """SAM is not called for a garment alone on a plain backdrop."""
    size = size_of(photo)
    in_doubt = FoundGarment(Box.whole(size), None, sure=False)
    picture = View.capped(Box.whole(size), WORKING_SIDE).picture(photo)
    if min(size_of(picture)) < SMALLEST_SIDE:
        return in_doubt
    lab = to_lab(picture)
    foreground = find_foreground(picture)
    figure = foreground.figure if foreground and _is_one_thing(foreground.figure) else None
    if foreground and figure is not None and not has_wearer(lab, figure):
        return _found(foreground.traces, figure, size, PACKSHOT)
    if sam is None:
        return in_doubt
    sam.look_at(picture)
    if figure is None:
        figure = find_figure(sam, lab)
        if figure is None:
            return in_doubt
        if not has_wearer(lab, figure):
            return _found(figure, figure, size)
    piece = find_piece(sam, lab, figure, category)
    return _found(piece.extent, piece.cloth, size) if piece else in_doubt


def _is_one_thing(figure: Array) -> bool:
    """Not two things side by side, nor a floor or a shelf that runs from edge to edge."""
    columns = without_specks(figure, APART).any(axis=0)
    runs = np.count_nonzero(np.diff(columns.astype(int), prepend=0) > 0)
    is_band = bounds(figure).w == figure.shape[1] and figure.mean() < 0.5
    return bool(runs == 1) and not is_band


def _found(extent: Array, cloth: Array | None, size: Size, worthwhile: float = WORTHWHILE) -> FoundGarment:
    corners = bounds(extent).corners * np.divide(size, size_of(extent))
    box = Box.around(corners, MARGIN * np.ptp(corners, axis=0).max()).clipped(size)
    if box.w * box.h > worthwhile * size[0] * size[1]:
        box = Box.whole(size)
    mask = None if cloth is None else resize(cloth.astype(np.uint8) * 255, size) > 127
    return FoundGarment(box, mask, sure=True)
