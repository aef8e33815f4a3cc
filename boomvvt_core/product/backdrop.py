"""What stands in front of a plain backdrop, found without a model."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Array
from ..masks.ops import erode, fill_holes, grow, touching
from .colours import length_of, to_lab
from .shapes import bounds, without_specks

RIM = 0.02  # of the shorter side
PLAIN_RIM = 0.7  # the share of the rim that must be backdrop; a person may cross the rest
FAINT_EDGE = 0.3  # ΔE a pixel
CRISP_EDGE = 1.5
CRISP_SHARE = 0.55  # of what faint edges enclose; below it the garment is itself pale
SMALLEST = 0.004  # of the picture
FAINT = 2.0  # ΔE from the backdrop
PALE = 8.0
SHADOW = 22.0
GAP = 0.008  # of the longer side: breaks in an outline that are bridged
REACH = 0.15  # of the figure's longer side: how far off a trace of it may begin
BLOCK = 10  # pixels: a JPEG's block, and the blur
RINGING = 14.0  # ΔE from the backdrop
SPECK = 0.03  # of the largest piece


@dataclass(frozen=True, eq=False)
class Foreground:
    figure: Array  # the things themselves, without their shadows
    traces: Array  # also whatever may be a white sleeve or a thin strap


def find_foreground(picture: Array) -> Foreground | None:
    """None if the backdrop is not plain, or nothing is in front of it."""
    lab = to_lab(picture)
    rim = _rim(picture.shape[:2])
    contrast = length_of(lab - _fit_backdrop(lab, rim))
    slope = _slope(lab)
    faint_edge = float(np.clip(4 * np.median(slope[rim]), FAINT_EDGE, CRISP_EDGE))
    seeds = rim & (contrast < PALE)
    crisp = _enclosed((slope > CRISP_EDGE) | (contrast > SHADOW), seeds)
    if 1 - crisp[rim].mean() < PLAIN_RIM:
        return None
    faint = _enclosed((slope > faint_edge) | (contrast > SHADOW), seeds)
    traces = without_specks(faint | (contrast > max(FAINT, 3 * float(np.median(contrast[rim])))), SPECK / 10)
    figure = _body(crisp)
    pale_figure = _body(faint)
    if not figure.any() or figure.sum() < CRISP_SHARE * pale_figure.sum() or _is_ragged(figure):
        figure = _spanned(pale_figure)
    if figure.mean() < SMALLEST:
        return None
    usual = np.median(contrast[figure])
    if usual > PALE:
        figure &= ~_gaps_under_sleeves(figure, contrast < usual / 3)
    near = grow(figure, REACH * max(bounds(figure).size))
    traces = touching(traces, near) | figure
    if usual > SHADOW:
        figure = _without_ringing(figure, contrast)
    return Foreground(figure, traces)


def _without_ringing(figure: Array, contrast: Array) -> Array:
    """A JPEG's ripples round a vivid garment are edges too. They would pass for white cloth, or for skin."""
    core = erode(np.pad(figure, 1), BLOCK)[1:-1, 1:-1]
    return core | figure & (contrast > RINGING)


def _is_ragged(figure: Array) -> bool:
    """Whether it is far from filling its own outline, as when only the stripes of a white top were seen."""
    return bool(figure.sum() < 0.8 * _spanned(figure).sum())


def _enclosed(marks: Array, seeds: Array) -> Array:
    """All that cannot be reached from the seeds without crossing a mark."""
    gap = max(GAP * max(marks.shape), 1)
    walls = erode(grow(marks, gap), gap) | marks
    return ~touching(~walls, seeds)


def _body(enclosed: Array) -> Array:
    """The blur has spread each edge outwards, and a line on the backdrop is no part of anything."""
    return without_specks(grow(erode(enclosed, 3), 1.5), SPECK)


def _gaps_under_sleeves(figure: Array, as_backdrop: Array) -> Array:
    """A cuff that touches the hem walls in a tall sliver of backdrop. Many of them are white stripes."""
    box = bounds(figure)
    _, labels, figures, centres = cv2.connectedComponentsWithStats((erode(figure, 2) & as_backdrop).astype(np.uint8))
    heights = figures[:, cv2.CC_STAT_HEIGHT]
    slivers = (heights > 2.5 * figures[:, cv2.CC_STAT_WIDTH]) & (heights > 0.12 * box.h)
    off_centre = np.abs(centres[:, 0] - box.x - box.w / 2) > 0.15 * box.w  # a white placket is in the middle
    slivers &= off_centre
    slivers[0] = False
    if slivers.sum() > 4:
        return np.zeros_like(figure)
    return grow(slivers.take(labels.view(np.int32)), 2)


def _rim(shape: tuple[int, ...]) -> Array:
    width = max(round(RIM * min(shape)), 1)
    rim = np.ones(shape, bool)
    rim[width:-width, width:-width] = False
    return rim


def _fit_backdrop(lab: Array, rim: Array) -> Array:
    """A smooth surface through the rim, since studio paper darkens towards the corners."""
    height, width = rim.shape
    x, y = np.meshgrid(np.linspace(-1, 1, width, dtype=np.float32), np.linspace(-1, 1, height, dtype=np.float32))
    terms = np.dstack([np.ones_like(x), x, y, x * y, x * x - y * y])
    on_rim = terms[rim]
    colours = lab[rim]
    error = length_of(colours - np.median(colours, axis=0))
    for _ in range(3):
        near = error <= np.quantile(error, PLAIN_RIM)
        weights = np.linalg.lstsq(on_rim[near], colours[near], rcond=1e-3)[0]
        error = length_of(colours - on_rim @ weights)
    return terms @ weights


def _slope(lab: Array) -> Array:
    across = cv2.Sobel(lab, cv2.CV_32F, 1, 0, scale=1 / 8)
    down = cv2.Sobel(lab, cv2.CV_32F, 0, 1, scale=1 / 8)
    return np.hypot(length_of(across), length_of(down))


def _spanned(traces: Array) -> Array:
    """White on white has no closed outline. What lies between its traces is cloth, or at least has its colour."""
    between = []
    for axis in (0, 1):
        after_one = np.logical_or.accumulate(traces, axis)
        before_one = np.flip(np.logical_or.accumulate(np.flip(traces, axis), axis), axis)
        between.append(after_one & before_one)
    return fill_holes(between[0] & between[1])
