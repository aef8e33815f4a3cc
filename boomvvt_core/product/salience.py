"""The one thing that a photo with a busy background shows: a garment, or a person."""

import numpy as np

from ..geometry import Array
from ..masks.ops import fill_holes, grow
from ..masks.sam import Sam
from .colours import length_of
from .shapes import area, bounds, grid, shapes_at, share_in, some_of

PROMPTS = 56
SMALLEST = 0.004  # of the picture
NEAR = 0.015  # of the longer side
ALIKE = 6.0  # ΔE: this much is shading
FULL_CONTRAST = 30.0
MINOR = 0.05  # of the figure's salience: a thing that is passed over
RIVAL = 0.2  # a thing that could be the product instead
DISTINCT = 0.12  # the figure's least salience a pixel


def find_figure(sam: Sam, lab: Array) -> Array | None:
    """None unless one thing stands out far more than any other. SAM has looked at the picture."""
    shapes = shapes_at(sam, grid(np.ones(lab.shape[:2], bool), PROMPTS))
    things = _outermost([shape for shape in shapes if _stands_free(shape)])
    if not things:
        return None
    saliences = [_salience(lab, thing) for thing in things]
    strongest = max(saliences)
    figure = things[saliences.index(strongest)]
    if strongest < DISTINCT * area(figure):
        return None
    others = [(thing, each) for thing, each in zip(things, saliences, strict=True) if each > MINOR * strongest]
    # SAM may give a person only in pieces, which lie one above another.
    while joined := [thing for thing, _ in others if _continues(figure, thing)]:
        figure = np.any([figure, *joined], axis=0)
        others = [(thing, each) for thing, each in others if share_in(thing, figure) < 1]
    if any(each > RIVAL * strongest for _, each in others):
        return None
    return fill_holes(figure)


def _stands_free(shape: Array) -> bool:
    """A wall or a floor runs out at the sides. A person may be cut at the top and the bottom."""
    box = bounds(shape)
    width = shape.shape[1]
    return shape.mean() > SMALLEST and box.x > NEAR * width and box.x + box.w < (1 - NEAR) * width


def _outermost(shapes: list[Array]) -> list[Array]:
    """A print is part of its shirt. The shapes come largest first."""
    kept: list[Array] = []
    for shape in shapes:
        if not any(share_in(shape, fill_holes(larger)) > 0.9 for larger in kept):
            kept.append(shape)
    return kept


def _salience(lab: Array, thing: Array) -> float:
    """Its pixels, each counted by how unlike the surroundings it is. A panel of a wall counts for nothing."""
    near = NEAR * max(thing.shape)
    around = lab[grow(thing, 4 * near) & ~grow(thing, near)]
    if not len(around):
        return 0.0
    inside = lab[thing]
    apart = length_of(some_of(inside)[:, None] - some_of(around))
    contrast = np.quantile(apart, 0.15, axis=1)
    return len(inside) * float(np.clip((contrast - ALIKE) / FULL_CONTRAST, 0, 1).mean())


def _continues(figure: Array, thing: Array) -> bool:
    in_its_columns = share_in(thing, np.broadcast_to(figure.any(axis=0), thing.shape))
    return in_its_columns > 0.5 and bool((grow(figure, NEAR * max(thing.shape)) & thing).any())
