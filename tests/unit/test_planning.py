"""Index arithmetic: frames, windows and boxes, on seeded random cases."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from boomvvt_core.config import DEFAULTS, Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.geometry import Box
from boomvvt_core.keyframes.coverage import cover
from boomvvt_core.keyframes.gsks import Scores
from boomvvt_core.masks.edit_area import EditArea
from boomvvt_core.masks.outlines import USUAL
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.latents import GEOMETRY, fold, slot_of
from boomvvt_core.models.wan_animate.layout import GUIDED, MASK_FREE
from boomvvt_core.pipeline.boxes import growing_areas, plan_view
from boomvvt_core.pipeline.planning import plan
from boomvvt_core.pipeline.windows import plan_windows
from boomvvt_core.pose.subject import follow
from support.scenes import points_of, subject_of

FLOOR = 480 * 640
SPEC = window_spec_of(GUIDED)


def standing(frames):
    return np.full(len(frames), FLOOR)


def test_slots():
    assert [slot_of(frame) for frame in range(10)] == [1, 2, 2, 2, 2, 3, 3, 3, 3, 4]


def test_each_frame_is_folded_into_its_own_slot():
    folded = fold(np.arange(77).reshape(-1, 1, 1))[..., 0, 0]
    assert all(frame in folded[:, slot_of(frame) - 1] for frame in range(77))


def test_padding_plays_the_end_backwards():
    assert GEOMETRY.back_and_forth(1) == [0]
    assert GEOMETRY.back_and_forth(2) == [0, 1, 0, 1, 0]
    assert GEOMETRY.back_and_forth(6) == [0, 1, 2, 3, 4, 5, 4, 3, 2]
    assert all(GEOMETRY.padded_length(n) % 4 == 1 and 0 <= GEOMETRY.padded_length(n) - n < 4 for n in range(1, 200))


@pytest.mark.parametrize("seed", range(40))
def test_windows_make_every_frame_once_and_each_has_a_keyframe(seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([1, 2, 3, 65, 66, 77, 78, *random.integers(4, 400, 10)]))
    scene = Scene(frames=count, turn=random.uniform(0, 2))
    points = points_of(scene)
    gone = random.integers(1, count + 1)
    points[gone : gone + random.integers(40)] = 0
    subject = follow(points, scene.size, 16, tuple(sorted(set(random.integers(1, count + 1, seed % 3).tolist()))))
    picks = random.choice(np.flatnonzero(subject.present), 2).tolist()
    added = cover(subject, np.ones(count), Scores(np.zeros((count, 1, 2)), random.random(count)), picks, 65, 5)
    keyframes = list(dict.fromkeys([*picks, *added]))

    for layout in (GUIDED, MASK_FREE, replace(MASK_FREE, guidance=1)):
        made = []
        for appearance in subject.appearances():
            parts = subject.sides(appearance) if layout.splits_at_turns else [appearance]
            windows = plan_windows(parts, keyframes, window_spec_of(layout), standing)
            assert windows[0].overlap == 0
            assert all(a.new.stop == b.new.start and b.overlap in (1, layout.guidance) for a, b in pairwise(windows))
            for window in windows:
                assert len(window.frames) <= GEOMETRY.padded_length(len(window.frames)) <= layout.window
                assert window.frames.start >= appearance.start
                assert window.keyframes == tuple(frame for frame in keyframes if frame in window.new) != ()
                assert any(window.new.start in part and window.new[-1] in part for part in parts)
                assert not any(cut in window.frames[1:] for cut in subject.cuts)
                made += window.new
        assert made == np.flatnonzero(subject.present).tolist()


def test_the_fewest_windows_are_used_for_someone_who_stands():
    assert len(plan_windows([range(77)], [5, 70], SPEC, standing)) == 1
    assert [
        GEOMETRY.padded_length(len(window.frames))
        for window in plan_windows([range(125)], [5, 100], window_spec_of(MASK_FREE), standing)
    ] == [65, 65]


def test_someone_who_crosses_the_frame_gets_shorter_windows_on_smaller_boxes():
    def views(travel):
        subject = subject_of(Scene((1920, 1080), frames=77, travel=travel))
        area = EditArea(subject, np.zeros((77, 1, 1), bool), dict.fromkeys([10, 70], USUAL[Category.FULL]))
        return list(plan(area, SPEC, TryOnConfig(megapixels=0.92)).values())

    assert len(views(0)) == 1
    assert [view.box.w < 1400 for view in views(0.8)] == [True, True]


def test_the_planners_areas_are_about_those_of_the_boxes():
    random = np.random.default_rng(0)
    for _ in range(100):
        frame = [(1080, 1920), (1920, 1080), (624, 832)][random.integers(3)]
        boxes = np.array([Box.around(random.uniform(0, 1, (2, 2)) * frame, 30).corners for _ in range(3)])
        for count, area in enumerate(growing_areas(boxes, frame, DEFAULTS.megapixels, FLOOR), 1):
            view = plan_view(Box.around(np.vstack(boxes[:count])), frame, DEFAULTS.megapixels, SPEC)
            assert area == pytest.approx(view.size[0] * view.size[1], rel=0.08)


def test_too_few_keyframes_for_short_windows_are_refused():
    with pytest.raises(UserError, match="Set `window` on the keyframes node to 17"):
        plan_windows([range(60)], [30], replace(SPEC, length=17), standing)


def test_the_whole_frame_is_sampled_at_the_papers_size():
    for frame in ((624, 832), (1200, 1600), (300, 400)):
        view = plan_view(Box.whole(frame), frame, DEFAULTS.megapixels, SPEC)
        assert (view.box, view.size) == (Box.whole(frame), (624, 832))


def test_boxes_keep_the_floors():
    random = np.random.default_rng(0)
    for _ in range(2000):
        frame = [(1080, 1920), (1920, 1080), (3840, 2160), (241, 321), (624, 832), (544, 1024)][random.integers(6)]
        needed = Box.around(random.uniform(-0.1, 1.1, (2, 2)) * frame, 30).clipped(frame)
        megapixels = random.choice([0.05, DEFAULTS.megapixels, 0.92])
        view = plan_view(needed, frame, megapixels, SPEC)
        width, height = view.size
        box = view.box
        assert Box.whole(frame).holds(box)
        assert box.holds(needed)
        assert width % 16 == height % 16 == 0
        assert width * height >= FLOOR
        assert 2 * box.w >= box.h
        assert 2 * width >= height
        assert width / box.w == pytest.approx(height / box.h, rel=0.04)
        assert width * height / (box.w * box.h) > 0.95 * megapixels * 1e6 / (frame[0] * frame[1])


def test_box_stays_while_the_person_fits_and_little_would_be_saved():
    first = plan_view(Box(300, 200, 500, 1200), (1080, 1920), DEFAULTS.megapixels, SPEC)
    assert plan_view(Box(320, 300, 400, 1000), (1080, 1920), DEFAULTS.megapixels, SPEC, first) == first
    assert plan_view(Box(20, 300, 400, 1000), (1080, 1920), DEFAULTS.megapixels, SPEC, first) != first


def test_a_box_shrinks_after_a_wide_gesture_and_keeps_its_scale():
    random = np.random.default_rng(0)
    for _ in range(200):
        frame = [(1080, 1920), (1920, 1080), (624, 832)][random.integers(3)]
        wide = plan_view(Box.whole(frame), frame, DEFAULTS.megapixels, SPEC)
        needed = Box.around(random.uniform(0.2, 0.8, (2, 2)) * frame)
        view = plan_view(needed, frame, DEFAULTS.megapixels, SPEC, wide)
        assert view.box.holds(needed)
        assert view.scale == pytest.approx(wide.scale, rel=0.02)
        assert FLOOR <= view.size[0] * view.size[1] < 1.2 * FLOOR
