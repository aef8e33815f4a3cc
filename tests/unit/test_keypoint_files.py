"""Keypoints in other tools' units, layouts and files."""

import json

import numpy as np
import pytest

from boomvvt_core import TryOnConfig, TryOnPipeline
from boomvvt_core.cache.keys import key_of
from boomvvt_core.config import Category
from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pipeline.edit_area import assumed_area
from boomvvt_core.pipeline.planning import plan
from boomvvt_core.pipeline.replay import SPEC
from boomvvt_core.pose import keypoints
from boomvvt_core.pose.keypoints import BODY, FEET, HIPS, L_WRIST, LEFT_HAND

SCENE = Scene(frames=12)
SHARES = (*SCENE.size, 1)
FEET_POINTS = np.array([(60 + 5 * point, 240, 0.9) for point in range(6)])
HAND = np.array([(100 + point, 120, 0.9) for point in range(21)])


def entry(body, **parts):
    person = {name: np.ravel(points).tolist() for name, points in {"pose_keypoints_2d": body, **parts}.items()}
    return {"canvas_width": SCENE.size[0], "canvas_height": SCENE.size[1], "people": [person]}


def of_openpose(frame, scale=1):
    body = SCENE.keypoints(frame)[BODY]
    points = np.vstack([body[:8], body[HIPS].mean(axis=0), body[8:], FEET_POINTS]) * (scale, scale, 1)
    person = {"person_id": [-1], "pose_keypoints_2d": points.ravel().tolist(), "face_keypoints_2d": []}
    return {"version": 1.3, "people": [person]}


@pytest.mark.parametrize("units", [1, SHARES])
@pytest.mark.parametrize("far", [2.1, -30, 1e30])
def test_a_far_point_is_dropped_and_changes_no_other(units, far):
    body = SCENE.keypoints(0)[BODY]
    strayed = body.copy()
    strayed[L_WRIST, 0] = far * SCENE.size[0]
    ((person,),) = keypoints.fit([entry(strayed / units)], SCENE.size, 1)
    body[L_WRIST] = 0
    np.testing.assert_allclose(person[BODY], body, atol=1e-3)


def test_each_part_of_each_frame_has_its_own_units():
    body = SCENE.keypoints(0)[BODY]
    entries = [entry(body / SHARES, hand_left_keypoints_2d=HAND), entry(body, hand_left_keypoints_2d=HAND / SHARES)]
    for (person,) in keypoints.fit(entries, SCENE.size, 2):
        np.testing.assert_allclose(person[BODY], body, atol=1e-3)
        np.testing.assert_allclose(person[LEFT_HAND], HAND, atol=1e-3)


def test_openposes_folder_is_read_in_the_order_of_its_frames(tmp_path):
    folder = tmp_path / "poses"
    folder.mkdir()
    with pytest.raises(UserError, match=r"holds no \.json"):
        keypoints.read_entries(folder)
    for frame in range(12):
        (folder / f"clip_{frame}_keypoints.json").write_text(json.dumps(of_openpose(frame)))
    key = key_of(folder)
    (folder / "._clip_0_keypoints.json").write_bytes(b"\0\5")
    for frame, (person,) in enumerate(keypoints.fit(keypoints.read_entries(folder), SCENE.size, 12)):
        np.testing.assert_allclose(person[BODY], SCENE.keypoints(frame)[BODY], atol=1e-3)
        np.testing.assert_allclose(person[FEET], FEET_POINTS, atol=1e-3)
    assert key_of(folder) == key
    (folder / "clip_0_keypoints.json").write_text(json.dumps(of_openpose(5)))
    assert key_of(folder) != key


def test_openposes_file_for_a_larger_picture_is_refused():
    with pytest.raises(UserError, match="lie outside the clip's"):
        keypoints.fit([of_openpose(0, scale=2)], SCENE.size, 1)


def test_a_damaged_file_gives_finite_points_or_a_refusal():
    random = np.random.default_rng(0)
    odd = [None, True, "", "a", [], {}, [[]], [None], -1, 0, 1e-9, 1e38, 1e300, 10**400, float("nan"), float("inf")]
    read = 0
    for trial in range(600):
        entries = [of_openpose(0) if trial % 2 else entry(SCENE.keypoints(0)[BODY] / SHARES)]
        holder = entries
        while True:
            place = random.choice(list(holder)) if isinstance(holder, dict) else random.integers(len(holder))
            if not (isinstance(holder[place], list | dict) and holder[place]) or random.random() < 0.2:
                break
            holder = holder[place]
        holder[place] = odd[random.integers(len(odd))]
        try:
            (people,) = keypoints.fit(entries, SCENE.size, 1)
        except UserError:
            continue
        read += 1
        assert (np.abs(people[..., :2]) <= 2 * max(SCENE.size)).all()
    assert 0 < read < 600


def test_any_keypoints_give_a_job_that_has_something_to_dress_or_a_refusal(tmp_path):
    scene = Scene((96, 128), frames=3)
    write_frames([scene.picture(frame, []) for frame in range(3)], 8, tmp_path / "a.mp4")
    clip = open_clip(str(tmp_path / "a.mp4"))
    pipeline = TryOnPipeline(cache_dir=tmp_path)
    random = np.random.default_rng(0)
    planned = 0
    for trial in range(400):
        bodies = np.array([scene.keypoints(frame)[BODY] for frame in range(3)], float)
        for _ in range(random.integers(1, 3)):
            joints = random.random(18) < random.choice([0.2, 0.6, 1])
            columns = [[0], [1], [0, 1], [0, 1], [2]][random.integers(5)]
            scale = random.choice([0, -1, 0.01, 0.05, 0.1, 1, 1, 3, 100])
            chosen = np.ix_(range(3), joints, columns)
            bodies[chosen] = scale * bodies[chosen] + random.choice([0, 0, 0, 50, -90, 120])
        entries = [entry(body) | {"canvas_width": 96, "canvas_height": 128} for body in bodies]
        config = TryOnConfig(poses=entries, region="pose", category=random.choice(list(Category)))
        try:
            keyframes = pipeline.analyse(clip, config)
        except UserError:
            continue
        planned += 1
        assert keyframes.stills, trial
        assert keyframes.region.mean(axis=(1, 2)).max() > 0.002, trial
        assert plan(assumed_area(keyframes), SPEC, config), trial
    assert 40 < planned < 360
