"""The generated frames between two that were sampled."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from ..flow import SMALLEST_SIDE, pixel_grid, places_in, warped
from ..geometry import Array

AGREEMENT = 3  # pixels over which two warped frames are compared


def between(first: Array, last: Array, source: Sequence[Array] | Array) -> Iterator[Array]:
    """`source` has the same two moments at its ends, and each moment that is wanted in between.

    The source knows how the body moved, but a plain old garment shows no motion, and a new skirt swings in its own way.
    So each pixel follows the source's flow or the generated frames' own, as far as both ends agree along it.
    """
    shares = np.linspace(0, 1, len(source))[1:-1].tolist()
    if min(first.shape[:2]) < SMALLEST_SIDE:
        yield from (cv2.addWeighted(first, 1 - share, last, share, 0) for share in shares)
        return
    grid = pixel_grid(first)
    own = (places_in(last, first) - places_in(first, last)) / 2
    for share, moment in zip(shares, source[1:-1], strict=True):
        before = places_in(source[0], moment)
        after = places_in(source[-1], moment)
        left_over = places_in(warped(last, after), warped(first, before)) - grid
        total = np.zeros(first.shape, np.float32)
        weights = np.zeros((*first.shape[:2], 1), np.float32)
        for start, end, motion in ((before, after, left_over), (grid, grid, own)):
            early = warped(first, start - share * motion, cv2.INTER_CUBIC)
            late = warped(last, end + (1 - share) * motion, cv2.INTER_CUBIC)
            apart = cv2.cvtColor(cv2.absdiff(early, late), cv2.COLOR_RGB2GRAY).astype(np.float32)
            weight = (cv2.GaussianBlur(apart, (0, 0), AGREEMENT)[..., None] + 1) ** -2
            total += weight * cv2.addWeighted(early, 1 - share, late, share, 0)
            weights += weight
        yield (total / weights).round().astype(np.uint8)
