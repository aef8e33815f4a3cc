"""Joining a window to the last one, where the model has drawn the overlap again in its own way."""

import cv2
import numpy as np
import pytest

from boomvvt_core.masks.join import EASED_OVER, ease_into

PRINT = cv2.resize(np.random.default_rng(0).integers(60, 200, (12, 12, 3), np.uint8), (96, 96), None, 0, 0, 2)


def take(frames, offset=0, tint=0, size=96):
    """A printed square that moves two pixels a frame over a pale wall."""
    pictures = np.full((frames, 128, 192, 3), 230, np.uint8)
    for frame, picture in enumerate(pictures):
        left = 10 + 2 * frame + offset
        picture[16 : 16 + size, left : left + 96] = PRINT[:size] + tint
    return pictures


def off_by(pictures, others, frame):
    """Well inside the square."""
    return cv2.absdiff(pictures[frame], others[frame])[26:100, 26 + 2 * frame : 96 + 2 * frame].mean()


def test_it_starts_as_the_last_window_glides_and_ends_as_its_own():
    last, own = take(24), take(24, offset=4, tint=8)
    joined = ease_into(own, last, last[:5])
    assert off_by(joined, last, 5) < 0.2 * off_by(own, last, 5)
    halfway = 4 + EASED_OVER // 2
    assert off_by(joined, take(24, offset=2, tint=4), halfway) < 0.2 * off_by(own, last, halfway)
    assert np.array_equal(joined[4 + EASED_OVER :], own[4 + EASED_OVER :])


def test_a_hem_that_lies_elsewhere_leaves_no_ghost():
    last, own = take(24), take(24, size=70)
    joined = ease_into(own, last, last[:5])
    assert joined[5:, 100:].min() > 200
    assert joined[5:].min() > own.min() - 24


@pytest.mark.parametrize(("frames", "overlap", "size"), [(6, 5, 128), (3, 1, 16), (4, 0, 128)])
def test_a_take_that_agrees_is_left_as_it_is(frames, overlap, size):
    own = np.ascontiguousarray(take(frames)[:, :size, :size])
    assert np.abs(ease_into(own, own, own[:overlap]).astype(int) - own).max() <= 1
