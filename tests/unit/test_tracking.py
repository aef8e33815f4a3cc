"""Following people through a long clip with many passers-by."""

import numpy as np

from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pose import tracking
from boomvvt_core.pose.tracking import Track, join

PERSON = Scene(frames=1).keypoints(0)


def piece(frames, colour):
    return Track(dict.fromkeys(frames, PERSON), dict.fromkeys(frames, np.full((2, 3), 100.0 * colour)))


def test_each_passer_by_costs_the_same_and_the_model_is_known_after_them_all(monkeypatch):
    comparisons = []
    unlikeness = tracking.unlikeness
    monkeypatch.setattr(tracking, "unlikeness", lambda *looks: comparisons.append(1) or unlikeness(*looks))
    passing = [piece(range(50 + 5 * number, 55 + 5 * number), number + 1) for number in range(200)]
    model, *others = join([piece(range(50), 0), *passing, piece(range(2000, 2010), 0)])
    assert (len(model.people), len(others)) == (60, 200)
    assert len(comparisons) < 50 * 200  # each with all before would be 100 * 200
