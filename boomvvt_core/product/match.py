"""A worn garment against its product's photos: its colours and their shares, and its print."""

from dataclasses import dataclass

import numpy as np

from ..geometry import Array
from .light import linear_to_lab, possible_gains
from .palette import Palette, colour_costs, transport
from .prints import print_contrast, print_lost, scale_for
from .reference import Product, Side, colours_of
from .swatch import Swatch, swatch_of

# Set on pairs from VITON's training split, so that about 92 right ones in 100 pass.
COLOUR_LIMIT = 4.95  # weighted ΔE
FOR_VARIETY = 0.144  # more for each ΔE between the product's own colours, whose shares change with the view
LOST_PRINT_LIMITS = (0.43, 0.72)  # the log of a ratio of contrasts, at each rank. A motif may be half hidden
OF_A_BOLD_PRINT = 0.33  # the share of its contrast that a video may soften away
ADDED_PRINT_LIMIT = 1.1  # folds, hair and hands add contrast to the right garment too

MATCHED = 0.8  # of the worn cloth; the rest may be hair, an arm or deep shadow
MATCHED_ROUGHLY = 0.65  # an outline from the pose also takes in other clothes
UNSEEN_ROOM = 3.0  # on a side with no photo, a colour may have this many times its share
UNFOUND_ROOM = 40.0  # a garment that was not found fills at least one part in this many of its photo
ANY_ROOM = 1000.0
SIDE_ON = 0.4  # |facing| below which a photo says nothing of the print
SQUARE_ON = 0.8
SHORTLIST = 4  # lights


@dataclass(frozen=True, eq=False)
class Match:
    """Each figure is scaled so that 1 is its limit."""

    colour: float = 0.0
    print: float = 0.0
    reason: str = ""
    worn: Palette | None = None  # with the scene's light undone; None if too little cloth was in view

    @property
    def judged(self) -> bool:
        return self.worn is not None

    @property
    def distance(self) -> float:
        return float(np.hypot(self.colour, self.print))

    @property
    def passed(self) -> bool:
        return self.distance <= 1


def compare(product: Product, picture: Array, cloth: Array, scene: Array, facing: float, rough: bool = False) -> Match:
    """`facing` runs from -1, the back, to 1. A `rough` mask may hold skin and hair, and miss the sleeves."""
    swatch = swatch_of(picture, cloth)
    if swatch is None:
        return Match(reason="Too little of the garment is in view to check it.")
    side, seen = _side_shown(product, facing)
    colours, room = _allowed_colours(product, side, seen)
    worn = colours_of(swatch)
    gains = possible_gains(picture, scene)
    costs = colour_costs(linear_to_lab(gains[:, None] * worn.colours), linear_to_lab(colours))
    matched = MATCHED_ROUGHLY if rough else MATCHED
    light, cost = _best_light(costs, worn.shares, room, matched)
    lost, added = _print_figures(side, swatch, gains[light]) if seen else (0.0, 0.0)
    if rough:
        added = 0.0
    colour = cost / (COLOUR_LIMIT + FOR_VARIETY * side.palette.variety)
    printed = seen * max(lost, added)
    if np.hypot(colour, printed) <= 1:
        reason = "The colours and the print match the photo." if seen else "The colours match the photo."
    elif printed > colour and lost > added:
        reason = "The photo's print is missing or faint."
    elif printed > colour:
        reason = "It has a print that the photo does not."
    elif transport(costs[light], worn.shares, ANY_ROOM * room, matched) < cost / 2:
        reason = "It has the photo's colours, but in other shares."
    else:
        reason = "Its colours are not the photo's."
    return Match(colour, printed, reason, Palette(worn.colours * gains[light], worn.shares))


def _side_shown(product: Product, facing: float) -> tuple[Side, float]:
    """The photo to compare with, and from 0 to 1 how much of it should be in view. A turn is then a smooth curve."""
    side = product.front if facing >= 0 else product.back
    if side is None or not side.is_outlined or np.isnan(facing):
        return product.front, 0.0
    return side, float(np.clip((abs(facing) - SIDE_ON) / (SQUARE_ON - SIDE_ON), 0, 1))


def _allowed_colours(product: Product, shown: Side, seen: float) -> tuple[Array, Array]:
    """The colours of all the photos, and the share of the worn cloth that each may take."""
    rooms = []
    for side in product.sides:
        unseen = UNSEEN_ROOM if side.is_outlined else UNFOUND_ROOM
        times = (1 - seen) * unseen + (seen if side is shown else 0)
        rooms.append(times * side.palette.shares)
    colours = np.vstack([side.palette.colours for side in product.sides])
    room = np.concatenate(rooms)
    return colours[room > 0], room[room > 0]


def _best_light(costs: Array, shares: Array, room: Array, matched: float) -> tuple[int, float]:
    """The garment has the benefit of the doubt. Nearest colours rank the lights, since transport is slower."""
    estimates = costs.min(axis=2) @ shares + costs.min(axis=1) @ room / room.sum() ** 2
    found = {int(light): transport(costs[light], shares, room, matched) for light in np.argsort(estimates)[:SHORTLIST]}
    return min(found.items(), key=lambda each: each[1])


def _print_figures(side: Side, swatch: Swatch, gain: Array) -> tuple[float, float]:
    """Of print that was lost, and of print that was added."""
    scale = scale_for(side.enlarged, swatch.enlarged)
    lost = print_lost(side.contrasts[scale], print_contrast(swatch, scale, gain))
    boldness = print_lost(side.contrasts[scale], np.zeros(1))
    limits = np.maximum(LOST_PRINT_LIMITS, np.minimum(OF_A_BOLD_PRINT * boldness, LOST_PRINT_LIMITS[-1]))
    return max(float((lost / limits).max()), 0), max(-float(lost.min()), 0) / ADDED_PRINT_LIMIT
