"""Algorithm 1, on cases small enough to work out from its text."""

import numpy as np
import pytest

from boomvvt_core.config import Category
from boomvvt_core.keyframes.gsks import LIMB_SETS, pick_paper, score
from boomvvt_core.miniature.mannequin import Scene

DOWN = (0, 30)
OUT = (30, 0)
UP = (0, -30)


def standing(count, forearms=None):
    """Identical frames, but for the right forearm's direction on those listed. None hides the wrist."""
    points = np.array([Scene().keypoints(0).round()] * count)
    for frame in range(count):
        direction = (forearms or {}).get(frame, DOWN)
        points[frame, 4] = 0 if direction is None else points[frame, 3] + (*direction, 0)
    return points


def picks(points, areas=None, count=2, category=Category.UPPER, weight=0.2):
    shares = np.zeros(len(points))
    for frame, share in (areas or {}).items():
        shares[frame] = share
    return pick_paper(score(points, shares, category, weight), count)


def test_limb_sets():
    sizes = {category.value: len(limbs) for category, limbs in LIMB_SETS.items()}
    assert sizes == {"upper": 8, "outer": 8, "lower": 6, "full": 12}


def test_capacity_weighs_visible_limbs_against_area():
    points = standing(3, {1: None})
    points[2, 4, 2] = 0.3
    capacity = score(points, np.array([0.1, 0.7, 0]), Category.UPPER).capacity
    assert capacity == pytest.approx([0.8 + 0.02, 0.8 * 7 / 8 + 0.14, 0.8])
    assert picks(points, {0: 0.1, 1: 0.7}, count=1) == [1]
    assert picks(points, {0: 0.1, 1: 0.7}, count=1, weight=0.1) == [0]


def test_difference_is_the_mean_cosine_distance_and_a_missing_limb_has_none():
    scores = score(standing(4, {1: OUT, 2: UP, 3: None}), np.zeros(4), Category.UPPER)
    assert scores.difference([0]) == pytest.approx([0, 1 / 8, 2 / 8, 0])
    assert scores.difference([0, 1]) == pytest.approx([1 / 16, 1 / 16, 3 / 16, 0])


def test_frames_nearer_than_four_are_passed_over():
    assert picks(standing(9, {3: UP, 4: OUT})) == [0, 4]


def test_third_pick_goes_by_the_mean_distance_not_the_least():
    # From DOWN and UP, every direction is 1/8 away on average, so capacity decides. The least distance would pick OUT.
    assert picks(standing(16, {4: UP, 8: OUT}), {0: 0.5, 13: 0.3}, count=3) == [0, 4, 13]


def test_ties_go_to_capacity_and_then_to_the_earliest():
    assert picks(standing(12, {5: UP, 9: UP}), {0: 0.5, 9: 0.1}) == [0, 9]
    assert picks(standing(12, {5: UP, 9: UP})) == [0, 5]
    assert picks(standing(12), count=3) == [0, 4, 8]


def test_limbs_outside_the_category_count_for_nothing():
    assert picks(standing(12, {7: UP}), category=Category.LOWER) == [0, 4]


def test_stops_when_no_candidate_is_left():
    assert picks(standing(4, {3: UP}), count=3) == [0]
