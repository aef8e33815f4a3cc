"""The skeleton drawing and the face crops, against Wan-Animate's conventions."""

import numpy as np
import pytest

from boomvvt_core.geometry import Box, View
from boomvvt_core.miniature.mannequin import HAIR, SKIN, Scene
from boomvvt_core.models.wan_animate.controls import face_crop
from boomvvt_core.models.wan_animate.pose_drawing import draw_pose
from boomvvt_core.pose.faces import face_outline
from boomvvt_core.pose.keypoints import FACE, HEAD, LEFT_HAND, POINTS, RIGHT_HAND
from boomvvt_core.pose.subject import follow
from support.scenes import WORN, points_of

LIMBS = "1-2 1-5 2-3 3-4 5-6 6-7 1-8 8-9 9-10 1-11 11-12 12-13 1-0 0-14 14-16 0-15 15-17 13-18 10-19"
COLOURS = [
    (255, 0, 0), (255, 85, 0), (255, 170, 0), (255, 255, 0), (170, 255, 0), (85, 255, 0), (0, 255, 0), (0, 255, 85),
    (0, 255, 170), (0, 255, 255), (0, 170, 255), (0, 85, 255), (0, 0, 255), (85, 0, 255), (170, 0, 255), (255, 0, 255),
    (255, 0, 170), (255, 0, 85), (200, 200, 0), (100, 100, 0),
]  # fmt: skip


def drawn(points, size=(800, 900)):
    person = np.zeros((POINTS, 3))
    for index, point in points.items():
        person[index] = point
    return draw_pose(person, View(Box.whole(size), size))


def placed(joint, x, y, score=1):
    """Joints 18 and 19, the toes, are each the mean of two foot points."""
    if joint < 18:
        return {joint: (x, y, score)}
    first = 18 if joint == 18 else 21
    return {first: (x, y - 9, score), first + 1: (x, y + 9, score)}


@pytest.mark.parametrize(("limb", "colour"), list(zip(LIMBS.split(), COLOURS, strict=False)))
def test_limb_and_its_joints_have_their_colours(limb, colour):
    a, b = map(int, limb.split("-"))
    picture = drawn(placed(a, 100, 200) | placed(b, 300, 200))
    dimmed = tuple(int(0.6 * channel) for channel in colour)
    assert [tuple(picture[200, x]) for x in (100, 200, 300)] == [COLOURS[a], dimmed, COLOURS[b]]
    assert set(map(tuple, picture[190:210, 90:310].reshape(-1, 3))) == {(0, 0, 0), COLOURS[a], dimmed, COLOURS[b]}


@pytest.mark.parametrize(("size", "stroke"), [((336, 900), 1), ((624, 832), 2), ((1280, 720), 2), ((1080, 1920), 4)])
def test_stroke_follows_the_shorter_side(size, stroke):
    lit = drawn(placed(1, 100, 200) | placed(2, 300, 200), size).any(axis=2)
    assert lit[:, 200].sum() == lit[:, 100].sum() == 2 * stroke + 1


def test_low_scores_and_face_landmarks_are_not_drawn():
    assert not drawn(placed(1, 100, 200, 0.49) | dict.fromkeys(range(FACE.start, FACE.stop), (50, 50, 1))).any()


@pytest.mark.parametrize("hand", [LEFT_HAND, RIGHT_HAND])
def test_hands_come_last_with_their_own_hues(hand):
    wrist_to_index = {hand.start: (150, 200, 1), hand.start + 5: (250, 200, 1)}
    picture = drawn(placed(1, 100, 200) | placed(2, 300, 200) | wrist_to_index)
    assert picture[200, 200].tolist() == [204, 255, 0]  # edge 4 of 20
    assert picture[200, 150].tolist() == [0, 0, 255]
    assert (picture[:, 200] == (204, 255, 0)).all(axis=1).sum() == 1


def test_face_box_grows_mostly_upwards():
    rows, columns = np.indices((256, 256), np.uint8)
    crop = face_crop(np.dstack([columns, rows, rows]), np.array([(60, 100), (160, 200)]))
    assert crop.shape == (512, 512, 3)
    assert crop[0, 0, :2].tolist() == [52, 89]  # sides grow by 14: 7 each way across, and 10.5 up
    assert crop[-1, -1, :2].tolist() == [166, 202]


@pytest.mark.parametrize("with_head_points", [True, False])
def test_face_is_cropped_without_landmarks_and_from_behind(with_head_points):
    scene = Scene(turn=0.5)
    points = points_of(scene)
    points[:, HEAD] *= with_head_points
    subject = follow(points, scene.size, 16)
    for frame, colour in ((0, SKIN), (16, HAIR)):
        crop = face_crop(scene.picture(frame, WORN), face_outline(subject, frame))
        assert (crop == colour).all(axis=2).mean() > 0.6


def test_landmarks_are_used_when_there_are_any():
    scene = Scene(frames=1)
    points = points_of(scene)
    points[0, FACE] = np.random.default_rng(0).uniform((80, 30, 0.5), (100, 50, 1), (68, 3))
    assert np.array_equal(face_outline(follow(points, scene.size, 16), 0), points[0, FACE, :2])


@pytest.mark.parametrize("with_head_points", [True, False])
def test_head_out_of_frame_gives_black(with_head_points):
    scene = Scene(frames=1)
    points = points_of(scene)
    points[:, :18, 1] -= scene.torso
    points[:, HEAD] *= with_head_points
    crop = face_crop(scene.picture(0, WORN), face_outline(follow(points, scene.size, 16), 0))
    assert crop.shape == (512, 512, 3)
    assert not crop.any()
