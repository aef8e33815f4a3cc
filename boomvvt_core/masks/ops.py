"""Small operations on masks."""

import math

import cv2
import numpy as np

from ..geometry import Array, Box, Size, View, brightest, resize

REGION_SIDE = 320  # a minute of 1080p is then 0.4 GB as a ComfyUI MASK
NOTICEABLE = 20  # of 255
SHORT = 8  # pixels up to which a dilation is quicker than measuring distances
COARSE = 12  # cells across a margin that need not be exact
GAUSSIAN = np.array([1, 4, 6, 4, 1]) / 16
FROM_THE_MIDDLE = cv2.distanceTransform(np.pad(np.zeros((1, 1), np.uint8), SHORT, constant_values=1), cv2.DIST_L2, 5)


def region_view(frame: Size) -> View:
    """The resolution at which a clip's garment masks are kept."""
    return View.capped(Box.whole(frame), REGION_SIDE)


def resize_mask(mask: Array, size: Size) -> Array:
    """Errs towards covering."""
    return resize(mask.astype(np.uint8) * 255, size) > 63


def distance_to(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def surroundings(mask: Array, pixels: float) -> tuple[slice, slice]:
    """The part of the picture that holds all within `pixels` of the mask. It is never empty."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    margin = math.ceil(1.05 * pixels) + 1  # OpenCV's distances are a few percent off
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)


def grow(mask: Array, pixels: float) -> Array:
    grown = np.zeros(mask.shape, bool)
    near = surroundings(mask, pixels)
    grown[near] = _within(mask[near], pixels)
    return grown


def grow_roughly(mask: Array, pixels: float) -> Array:
    """To within a tenth of `pixels` or so, on a coarser grid. It serves where that is only a generous bound."""
    step = round(pixels / COARSE)
    if step < 2:
        return grow(mask, pixels)
    cells = cv2.dilate(mask.view(np.uint8), np.ones((step, step), np.uint8), anchor=(0, 0))[::step, ::step] > 0
    return grow(cells, pixels / step).repeat(step, axis=1).repeat(step, axis=0)[: mask.shape[0], : mask.shape[1]]


def erode(mask: Array, pixels: float) -> Array:
    eroded = np.zeros(mask.shape, bool)
    near = surroundings(mask, 0)
    eroded[near] = ~_within(~mask[near], pixels)
    return eroded


def _within(mask: Array, pixels: float) -> Array:
    if not 0 <= pixels <= SHORT:
        return distance_to(mask) <= pixels
    return cv2.dilate(mask.view(np.uint8), (pixels >= FROM_THE_MIDDLE).view(np.uint8)).view(bool)


def soft_edged(mask: Array, pixels: float) -> Array:
    """1 on the mask, falling to exactly 0 at `pixels` from it."""
    soft = np.zeros(mask.shape, np.float32)
    near = surroundings(mask, max(pixels, 1))
    soft[near] = np.maximum(1 - distance_to(mask[near]) / max(pixels, 1), 0)
    return soft


def blend(under: Array, over: Array, matte: Array) -> Array:
    return cv2.blendLinear(under, over, 1 - matte, matte)


def touching(mask: Array, seed: Array) -> Array:
    """The pieces of `mask` that overlap `seed`."""
    near = surroundings(mask, 0)
    pieces = np.zeros(mask.shape, bool)
    count, found = cv2.connectedComponents(mask[near].astype(np.uint8))
    labels = np.asarray(found, np.int32)
    touched = np.zeros(count, bool)
    touched[labels[mask[near] & seed[near]]] = True
    pieces[near] = touched.take(labels)
    return pieces


def fill_holes(mask: Array) -> Array:
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(mask.astype(np.uint8), outlines, -1, (1,), cv2.FILLED) > 0


def convex(mask: Array) -> Array:
    """Its convex hull."""
    if not mask.any():
        return mask
    hull = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))
    return cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, (1,)) > 0


def corners_of(mask: Array, frame: Size) -> list[Array]:
    """The bounds, in the frame, of a mask that covers it at any resolution: one shape, or none if it is empty."""
    box = Box(*cv2.boundingRect(mask.astype(np.uint8)))
    return [box.corners * np.divide(frame, mask.shape[::-1])] if box.w else []


def in_blocks(mask: Array, block: int) -> Array:
    """Fill every cell of a `block`-pixel grid that the mask touches."""
    height, width = mask.shape
    rows = np.array([mask[top : top + block].any(axis=0) for top in range(0, height, block)])
    cells = np.logical_or.reduceat(rows, range(0, width, block), axis=1)
    return cells.repeat(block, axis=0).repeat(block, axis=1)[:height, :width]


def blurred_difference(before: Array, after: Array, pixels: int) -> Array:
    """In the channel that differs most. The blur keeps grain out of it."""
    return brightest(cv2.absdiff(cv2.blur(before, (pixels, pixels)), cv2.blur(after, (pixels, pixels))))


def changed(before: Array, after: Array, quiet: Array) -> Array:
    """Where two pictures differ by clearly more than they do in `quiet`, which nothing was meant to alter."""
    difference = brightest(cv2.absdiff(*(cv2.sepFilter2D(each, -1, GAUSSIAN, GAUSSIAN) for each in (before, after))))
    counts = cv2.calcHist([difference], [0], quiet.view(np.uint8), [256], [0, 256]).cumsum()
    noise = int(np.searchsorted(counts, 0.95 * counts[-1])) if counts[-1] > 100 else 0
    found = (difference > max(NOTICEABLE, 1.5 * noise)).astype(np.uint8)
    return cv2.morphologyEx(found, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def mean_within(values: Array, mask: Array, pixels: float) -> Array:
    """Of the mask's pixels in a square that wide, round every pixel."""
    side = (2 * max(round(pixels / 2), 3) + 1,) * 2
    share = np.maximum(cv2.boxFilter(mask.view(np.uint8), cv2.CV_32F, side), 1e-6)
    mean = cv2.boxFilter(only(values, mask), cv2.CV_32F, side)
    return cv2.divide(mean, cv2.merge([share] * 3) if values.ndim == 3 else share)


def only(picture: Array, mask: Array) -> Array:
    """Zero outside the mask. It is many times quicker than `np.where`."""
    return cv2.copyTo(picture, mask.view(np.uint8))
