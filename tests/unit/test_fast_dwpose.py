"""Real conversions of small graphs, on a CPU. Only the clock is made up, since a CPU is no faster in half precision."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from boomvvt_core.host import autotune, fast_dwpose, kernel_choices
from boomvvt_core.host.fast_dwpose import FastDWPose, faster
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pose.dwpose import DWPose
from support import marker_graphs
from support.marker_graphs import Detector, Estimator, with_dots, write_graphs
from support.scenes import WORN

SCENE = Scene((200, 300), frames=2, turn=0.05)
PERSON = with_dots(SCENE.picture(0, WORN), SCENE, 0)
NOBODY = np.full_like(PERSON, 160)


@pytest.fixture
def runs(monkeypatch):
    """Whether each run was in half precision, which takes half the time."""
    noted = []
    find = FastDWPose._find

    def noting(self, frames, kernels):
        noted.append(bool(kernels))
        return find(self, frames, kernels)

    monkeypatch.setattr(FastDWPose, "_find", noting)
    monkeypatch.setattr(autotune, "time", SimpleNamespace(perf_counter=lambda: len(noted) - sum(noted) / 2))
    return noted


def dwpose_in(folder):
    return DWPose(*write_graphs(folder, height=520, whole_body=True), "cpu")


def verdict():
    (choice,) = kernel_choices.remembered()
    return choice.kernels, choice.trials[0].fault


def test_it_is_judged_on_frames_with_people_then_used_and_remembered(tmp_path, cache, runs, monkeypatch):
    plain = dwpose_in(tmp_path)
    assert faster(plain, cache) is None
    fast = FastDWPose(plain, cache)
    fast([NOBODY])
    assert kernel_choices.remembered() == []
    fast([NOBODY, PERSON])
    assert verdict() == (["half precision"], "")

    runs.clear()
    monkeypatch.delattr(fast_dwpose, "_convert")
    later = FastDWPose(plain, cache)
    (first,), (second,) = later([PERSON]), later([PERSON])
    assert runs == [False, True]
    assert not np.array_equal(first, second)
    np.testing.assert_allclose(second, first, atol=1)


class Delicate(Estimator):
    """Its terms cancel, but for what half precision rounds off the large one. That moves its peaks."""

    def forward(self, crops):
        across, down = super().forward(crops)
        ramp = torch.linspace(0, 0.05, 576)
        return across / 100 + 0.5 + (3000 + ramp) - 3000 - ramp, down


class Overflowing(Detector):
    """Half precision holds nothing over 65,504, so a bright corner has it take the root of a negative number."""

    def forward(self, images):
        return super().forward(images) + 0 * (200_000 - 500 * images[:, :, 0, 0].mean()).sqrt()


def test_moved_joints_keep_it_off(tmp_path, cache, runs, monkeypatch):
    monkeypatch.setattr(marker_graphs, "Estimator", Delicate)
    plain = dwpose_in(tmp_path)
    fast = FastDWPose(plain, cache)
    fast([PERSON])
    assert verdict() == ([], "it errs too much")
    assert np.array_equal(fast([PERSON]), plain([PERSON]))


def test_a_later_overflow_loses_nobody_and_turns_it_off(tmp_path, cache, runs, monkeypatch):
    monkeypatch.setattr(marker_graphs, "Detector", Overflowing)
    plain = dwpose_in(tmp_path)
    dim, bright = PERSON.copy(), PERSON.copy()
    dim[:4, :4] = 100
    bright[:4, :4] = 255
    fast = FastDWPose(plain, cache)
    fast([dim])
    assert verdict() == (["half precision"], "")
    (found,) = fast([bright])
    assert len(found) == 1
    assert np.array_equal([found], plain([bright]))
    assert verdict() == ([], "in a later job it gave a non-finite value")


def test_another_order_is_the_same_answer_and_another_count_is_not():
    people = np.random.default_rng(0).uniform((0, 0, 0.5), (500, 500, 1), (2, 134, 3))
    judge = fast_dwpose._same_people(lambda kernels: [people])
    assert judge([people[::-1]]) == 0
    assert judge([people[:1]]) > 1
