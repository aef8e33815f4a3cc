"""Whether a figure is a person or a mannequin, and not a garment alone."""

import numpy as np

from ..geometry import Array
from ..masks.ops import erode
from .colours import length_of
from .shapes import area, bounds, share_in, some_of

HEAD = 0.1  # of the figure's height: enough for a crown, or for the neck of someone whose head is out of frame
NARROW = 0.55  # of the shoulders' width
UNLIKE = 12.0  # ΔE
CUT = 0.06  # of the picture's width
RIM = 3  # pixels, in which cloth and backdrop mix to any colour
BARE = 0.01  # of the figure


def has_wearer(lab: Array, figure: Array) -> bool:
    inner = erode(figure, RIM)
    trunk = some_of(lab[inner & rows_of(figure, 0.3, 0.6)])
    if not len(trunk):
        return False
    top = some_of(lab[inner & rows_of(figure, 0, HEAD)])
    # A hood or a roll neck is of the garment's own cloth.
    if len(top) and has_head(figure) and np.median(_apart(top, trunk)) > UNLIKE / 2:
        return True
    if max(figure[0].mean(), figure[-1].mean()) < CUT:
        return False
    skin = lab[inner & may_be_skin(lab)]
    return len(skin) > 0 and len(skin) * (_apart(some_of(skin), trunk) > UNLIKE / 2).mean() > BARE * area(figure)


def has_head(figure: Array) -> bool:
    """One narrow, solid shape on top, or a neck cut by the frame. Straps leave a gap, and a collar or hanger is low."""
    top = figure & rows_of(figure, HEAD / 3, HEAD)
    if not top.any():
        return False
    shoulders = bounds(figure & rows_of(figure, 0, 0.5)).w
    box = bounds(top)
    width = area(top) / box.h
    if not 0.12 * shoulders < width < NARROW * shoulders or width < 0.6 * box.w:
        return False
    return bool(figure[0].mean() > CUT / 2 or shoulder_row(figure) - bounds(figure).y > 0.9 * width)


def shoulder_row(figure: Array) -> int:
    """The first that is nearly as wide as the trunk."""
    widths = figure.sum(axis=1)
    return int(np.argmax(widths > 0.6 * widths[rows_of(figure, 0, 0.5)[:, 0]].max()))


def neck_row(figure: Array) -> int:
    """The narrowest above the shoulders. Long hair puts it too high, which costs nothing."""
    top = bounds(figure).y
    shoulders = shoulder_row(figure)
    start = top + (shoulders - top) // 3
    return start + int(np.argmin(figure[start : shoulders + 1].sum(axis=1)))


def may_be_skin(lab: Array) -> Array:
    """Of any tone. So is beige or brown cloth."""
    hue = np.degrees(np.arctan2(lab[..., 2], lab[..., 1]))
    chroma = np.hypot(lab[..., 1], lab[..., 2])
    return (hue > 22) & (hue < 72) & (chroma > 9) & (chroma < 45) & (lab[..., 0] > 12)


def skin_of(lab: Array, figure: Array) -> Array:
    """What has the hue of the face and the neck, where they show."""
    skin = figure & may_be_skin(lab)
    seen = skin & rows_of(figure, 0, 0.2)
    if share_in(figure, seen) < BARE / 2:
        return skin
    difference = lab - np.median(lab[seen], axis=0)
    return skin & (length_of(difference * np.array([0.25, 1.5, 1], np.float32)) < UNLIKE)


def rows_of(figure: Array, start: float, end: float) -> Array:
    """[H, 1]: the rows between two shares of the figure's height."""
    box = bounds(figure)
    shares = (np.arange(len(figure))[:, None] - box.y) / box.h
    return (shares >= start) & (shares < end)


def _apart(colours: Array, others: Array) -> Array:
    """Each colour's ΔE to the nearest few of the others, with shading counted at half."""
    differences = (colours[:, None] - others) * np.array([0.5, 1, 1])
    return np.quantile(length_of(differences), 0.05, axis=1)
