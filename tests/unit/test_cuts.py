"""Cuts in footage whose frames are repeated."""

import cv2
import numpy as np
import pytest

from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.survey import find_cuts, survey
from boomvvt_core.media.writer import write_frames


def pan(seed, holds):
    wall = cv2.resize(np.random.default_rng(seed).integers(0, 256, (4, 12, 3), np.uint8), (288, 96))
    return [wall[:, 3 * step : 3 * step + 96].copy() for step, hold in enumerate(holds) for _ in range(hold)]


@pytest.mark.parametrize("holds", [[2] * 10, [3] * 10, [3, 2, 4] * 4, [6] * 8])
def test_a_repeated_frame_is_no_cut_and_a_cut_among_them_is(tmp_path, holds):
    write_frames(pan(0, holds) + pan(1, holds), 30, tmp_path / "a.mp4")
    assert survey(open_clip(str(tmp_path / "a.mp4"))).cuts == (sum(holds),)


def test_both_ends_of_a_short_still_shot_are_cuts():
    change = np.zeros(30)
    change[[10, 15]] = 40
    change[[7, 18]] = 1.5
    assert find_cuts(change) == (10, 15)


def test_the_sample_with_repeated_frames_has_no_cut(samples):
    assert survey(open_clip(str(samples / "awkward" / "repeated_frames.mp4"))).cuts == ()
