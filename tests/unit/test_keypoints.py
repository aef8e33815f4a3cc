"""Reading keypoints, following one person, and mending the detector's faults."""

import json

import numpy as np
import pytest

from boomvvt_core.errors import UserError
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.pose import keypoints
from boomvvt_core.pose.keypoints import BODY, HIPS, KNEES
from boomvvt_core.pose.subject import MIRRORED, follow
from support.scenes import points_of

SCENE = Scene(frames=60)


def entry(body, canvas=SCENE.size, **parts):
    person = {"pose_keypoints_2d": np.ravel(body).tolist(), **parts}
    return {"canvas_width": canvas[0], "canvas_height": canvas[1], "people": [person]}


def test_every_dialect_reads_alike():
    body = SCENE.keypoints(0)[BODY]
    body[4] = 0
    sdpose = body.copy()
    sdpose[4] = -1, -1, 0.4
    dialects = [
        entry(sdpose, face_keypoints_2d=[-1, -1, 0] * 70),
        entry(body, face_keypoints_2d=None, hand_left_keypoints_2d=None),
        entry(body / (*SCENE.size, 1)),
        entry(body * (2, 2, 1), (384, 512)),
    ]
    for dialect in dialects:
        ((person,),) = keypoints.fit([dialect], SCENE.size, 1)
        np.testing.assert_allclose(person[BODY], body, atol=1e-3)
        assert not person[18:].any()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_reads_as_windows_saves_it(tmp_path, encoding):
    entries = [entry(SCENE.keypoints(0)[BODY])]
    (tmp_path / "poses.json").write_text(json.dumps(entries, indent=1), encoding, newline="\r\n")
    assert keypoints.read_entries(tmp_path / "poses.json") == entries


@pytest.mark.parametrize("entries", [[], None, [{"people": []}], [entry([1, 2, 3] * 19)], [entry(["a"] * 54)], "text"])
def test_other_data_is_refused(entries):
    with pytest.raises(UserError, match="not POSE_KEYPOINT"):
        keypoints.parse(entries)


def test_short_dropout_is_bridged_and_a_long_one_is_an_absence():
    true = points_of(SCENE)
    points = true.copy()
    points[10:14] = 0
    points[30:50] = 0
    points[20, :, :2] *= 0.3
    subject = follow(points, SCENE.size, 16)
    assert subject.appearances() == [range(30), range(50, 60)]
    np.testing.assert_allclose(subject.points[:30], true[:30], atol=0.01)
    assert not subject.sound[[10, 13, 20]].any()


def test_swapped_left_and_right_are_undone_but_a_turn_is_not():
    scene = Scene(frames=150, turn=1)
    true = points_of(scene)
    points = true.copy()
    for swap in (slice(4, 18), slice(70, 82)):
        points[swap] = points[swap][:, MIRRORED]
    subject = follow(points, scene.size, 30)
    np.testing.assert_allclose(subject.points, true)
    assert subject.sides(range(150)) == [range(38), range(38, 112), range(112, 150)]


def test_waist_up_shot_gets_a_whole_skeleton():
    points = points_of(SCENE)
    points[:, 8:14] = 0
    skeleton = follow(points, SCENE.size, 16).skeleton(0)
    assert np.abs(skeleton.joints - SCENE.joints(0))[HIPS + KNEES].max() < 0.4 * SCENE.torso
