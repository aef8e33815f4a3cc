"""The garment is dressed for as long as it is in view."""

import numpy as np
import pytest

from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.geometry import Box, View, size_of
from boomvvt_core.masks.outlines import USUAL
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import SHORTS, Scene
from boomvvt_core.pipeline.try_on import TryOnPipeline
from boomvvt_core.pose.keypoints import ANKLES, HIPS, KNEES, to_entries
from support.scenes import WORN, points_of

WALK = Scene((480, 320), frames=24, turn=0.1, travel=0.3)


def followed(folder, pictures, points, category="lower"):
    write_frames(pictures, 16, folder / "a.mp4")
    entries = to_entries([person[None] if person.any() else [] for person in points], size_of(pictures[0]))
    return TryOnPipeline().follow_person(open_clip(str(folder / "a.mp4")), entries, TryOnConfig(category=category))


def test_legs_alone_are_dressed_in_trousers_and_not_in_a_top(tmp_path):
    pictures = [WALK.picture(frame, WORN) for frame in range(WALK.frames)]
    points = points_of(WALK)
    points[4:, [index for index in range(points.shape[1]) if index not in KNEES + ANKLES]] = 0
    subject = followed(tmp_path, pictures, points)
    assert subject.present.all()
    whole = View(Box.whole(WALK.size), WALK.size)
    assert USUAL[Category.LOWER].draw(subject.skeleton(20), whole)[WALK.mask(20, SHORTS)].mean() > 0.85
    assert subject.facing[20] > 0.8
    assert not followed(tmp_path, pictures, points, "upper").present[4:].any()


def test_the_pose_follows_someone_whom_the_detector_has_lost(tmp_path):
    points = points_of(WALK)
    points[:12] = 0
    subject = followed(tmp_path, [WALK.picture(frame, WORN) for frame in range(WALK.frames)], points)
    assert subject.present.all()
    travelled = np.abs(WALK.joints(12)[HIPS] - WALK.joints(0)[HIPS]).max()
    assert np.abs(subject.skeleton(0).joints[HIPS] - WALK.joints(0)[HIPS]).max() < travelled / 3
    assert not subject.sound[:12].any()


def test_it_does_not_follow_someone_who_has_faded_out(tmp_path):
    pictures = [WALK.picture(min(frame, 9), WORN) for frame in range(WALK.frames)]
    pictures = [(picture * np.clip(1.9 - frame / 10, 0, 1)).astype(np.uint8) for frame, picture in enumerate(pictures)]
    points = points_of(WALK)
    points[10:] = 0
    assert not followed(tmp_path, pictures, points).present[15:].any()


def test_a_clip_that_never_shows_the_garments_place_is_refused(tmp_path):
    chest = round(WALK.joints(0)[1, 1] + 0.5 * WALK.torso) // 2 * 2
    points = points_of(WALK)[:3]
    points[points[..., 1] > chest] = 0
    pictures = [WALK.picture(frame, WORN)[:chest] for frame in range(3)]
    assert followed(tmp_path, pictures, points, "upper").present.all()
    with pytest.raises(UserError, match="never shows the hips or the legs"):
        followed(tmp_path, pictures, points)


@pytest.mark.parametrize(
    ("clip", "poses"),
    [
        ("situations/tilt_trousers.mp4", "situations/tilt_trousers.json"),
        ("clips/white_skirt_walk_in.mp4", "poses/white_skirt_walk_in.json"),
    ],
)
def test_a_real_tilt_and_a_real_walk_in_are_dressed_throughout(samples, clip, poses):
    config = TryOnConfig(poses=samples / poses, region="pose", category="lower")
    assert TryOnPipeline().analyse(samples / clip, config).region.any(axis=(1, 2)).all()
