"""The `views` method, and the keyframes that are added after it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.keyframes.gsks import score
from boomvvt_core.keyframes.views import fitness, pick_views
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.survey import CELLS, Survey, survey
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pipeline.garment_mask import region_from_pose
from boomvvt_core.pipeline.keyframes import choose_keyframes
from boomvvt_core.pose.keypoints import parse, read_entries
from boomvvt_core.pose.subject import MIRRORED, follow
from support.scenes import WORN, points_of, sample_subject, subject_of

LIMB_SETS = [Category.UPPER, Category.LOWER, Category.FULL]


def squareness(points):
    """Signed shoulder width over torso length, as a share of the clip's 95th percentile."""
    torso = np.linalg.norm(points[:, 1, :2] - points[:, [8, 11], :2].mean(axis=1), axis=1)
    width = (points[:, 5, 0] - points[:, 2, 0]) / torso
    return width / np.percentile(np.abs(width), 95)


def assert_front_and_back(points, frames):
    back, front = sorted(squareness(points)[list(frames)[:2]])
    assert front >= 0.75
    assert back <= -0.75


def picked(points, size, rate, category, areas):
    subject = follow(points, size, rate)
    count = len(points)
    fit = fitness(subject, Survey((), np.zeros(count, bool), np.ones((count, CELLS, CELLS))))
    return pick_views(subject, fit, score(points, areas, category), category, 2)


@pytest.mark.parametrize("name", ["turn_mint_dress", "turn_navy_dress"])
def test_real_turns_give_a_square_front_and_a_square_back(samples, name):
    clip, subject = sample_subject(samples, name)
    for category in LIMB_SETS:
        keyframes = choose_keyframes(clip, subject, region_from_pose(subject, category), TryOnConfig(category=category))
        assert_front_and_back(subject.detected, keyframes.frames)


@pytest.mark.parametrize("name", ["turn_mint_dress", "turn_navy_dress"])
@pytest.mark.parametrize("seed", range(8))
def test_real_turns_reversed_mirrored_trimmed_hurried_and_glitched(samples, name, seed):
    random = np.random.default_rng(seed)
    entries = read_entries(samples / "poses" / f"{name}.json")
    crowd, size = parse(entries)
    true = np.concatenate(crowd)[random.integers(100) :: random.integers(1, 4)][:: random.choice([1, -1])]
    if seed % 2:
        true = true[:, MIRRORED] * (-1, 1, 1) + (size[0], 0, 0)
    points = true.copy()
    points[:, :18, :2] += random.normal(0, size[1] / 800, (len(true), 18, 2))
    start = random.integers(len(true) - 10)
    swap = slice(start, start + len(true) // 10)
    points[swap] = points[swap][:, MIRRORED]
    points[random.integers(len(true), size=4)] = 0
    for category in LIMB_SETS:
        assert_front_and_back(true, picked(points, size, 30, category, random.random(len(true))))


@pytest.mark.parametrize("turn", [0.5, 1, -1, 2])
def test_drawn_turns_give_a_square_front_and_a_square_back(turn):
    scene = Scene(frames=80, turn=turn)
    for category in LIMB_SETS:
        assert_front_and_back(points_of(scene), picked(points_of(scene), scene.size, 16, category, np.zeros(80)))


@pytest.mark.parametrize("name", ["tshirt_shorts_turn", "jeans_bag_cut"])
def test_faded_frames_are_never_picked(samples, name):
    clip, subject = sample_subject(samples, name)
    for category in LIMB_SETS:
        region = region_from_pose(subject, category)
        region[:12] = True  # the fade's frames get the highest capacity
        for count in (1, 2, 8):
            assert (
                min(choose_keyframes(clip, subject, region, TryOnConfig(category=category, count=count)).frames) >= 12
            )


def test_flickering_left_and_right_make_no_turn(samples):
    _, subject = sample_subject(samples, "tshirt_shorts_turn")
    front, back = subject.sides(range(136))
    assert subject.facing[front].mean() > 0.7 > -0.7 > subject.facing[back].mean()
    assert 90 < back.start < 105


def test_fades_blur_and_jumping_joints_are_passed_over(tmp_path):
    scene = Scene(frames=40)
    frames = [scene.picture(frame, WORN) for frame in range(40)]
    for step in range(8):
        frames[step] = (255 - (255 - frames[step]) * (step / 8)).astype(np.uint8)
        frames[39 - step] = (frames[39 - step] * (step / 8)).astype(np.uint8)
    frames[15] = cv2.GaussianBlur(frames[15], (0, 0), 2)
    write_frames(frames, 16, tmp_path / "clip.mp4")
    subject = subject_of(scene)
    points = subject.detected.copy()
    points[25, 4, :2] -= scene.torso
    fit = fitness(follow(points, scene.size, 16), survey(open_clip(str(tmp_path / "clip.mp4"))))
    assert np.flatnonzero(fit < fit.max()).tolist() == [*range(8), 15, 25, *range(32, 40)]


def test_a_cut_is_found_and_its_shot_gets_a_keyframe(tmp_path):
    scene = Scene(frames=20)
    frames = [scene.picture(frame, WORN) for frame in range(20)]
    frames[12:] = [255 - frame for frame in frames[12:]]
    write_frames(frames, 16, tmp_path / "clip.mp4")
    clip = open_clip(str(tmp_path / "clip.mp4"))
    subject = replace(subject_of(scene), cuts=survey(clip).cuts)
    assert subject.cuts == (12,)
    region = region_from_pose(subject, Category.UPPER)
    first, added = choose_keyframes(clip, subject, region, TryOnConfig(category=Category.UPPER, frames=[3])).frames
    assert first == 3
    assert added >= 12
