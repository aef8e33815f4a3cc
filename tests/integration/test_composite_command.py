"""Another tool's result, pasted into its source."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from boomvvt_core.config import Category
from boomvvt_core.geometry import resize
from boomvvt_core.masks.sam import Sam
from boomvvt_core.masks.segment import segment_garment
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import SHORTS, VEST, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.pipeline.person import find_subject
from boomvvt_core.pose.keypoints import ELBOWS, HIPS, SHOULDERS, read_entries
from support.command import boomvvt, refusal
from support.flawed import flawed
from support.scenes import WORN, subject_of

SCENE = Scene((384, 512), frames=2, turn=0.02)
NEW_TOP = replace(VEST, colour=(30, 60, 200))


@pytest.fixture
def job(tmp_path):
    files = save_scene(SCENE, WORN, NEW_TOP, tmp_path)
    subject = subject_of(SCENE)
    made = [flawed(SCENE.picture(f, [SHORTS, NEW_TOP]), SCENE.mask(f, VEST), subject.skeleton(f), f) for f in range(2)]
    write_frames([resize(picture, (288, 384)) for picture in made], 30, tmp_path / "generated.mp4")
    return "composite", files.clip, tmp_path / "generated.mp4", "--poses", files.poses, "-o", tmp_path / "out.mp4"


def test_only_the_tracked_garment_is_pasted_and_without_the_models_cast(job, renders, sam_weights):
    code, _, said = boomvvt(*job, "--count=1")
    assert code == 0, said
    (render,) = renders
    for frame, (picture, matte) in enumerate(zip(render.composited(), render.mattes(), strict=True)):
        top = SCENE.mask(frame, VEST)
        assert render.made[frame].crop(frame).need is not None
        assert matte[top].mean() > 0.998
        assert top[matte > 0.5].mean() > 0.7
        difference = picture.astype(int) - SCENE.picture(frame, [SHORTS, NEW_TOP])
        assert np.abs(np.median(difference[top], axis=0)).max() <= 3
    result = open_clip(str(job[-1]))
    assert (result.size, result.rate) == (SCENE.size, render.clip.rate)


def test_another_length_another_scene_and_overwriting_are_refused(job):
    generated = job[2]
    assert "would be overwritten" in refusal(*job, "-o", generated)
    write_frames([SCENE.picture(0, WORN)] * 3, 16, generated)
    assert "is 3 frames" in refusal(*job)
    write_frames([255 - SCENE.picture(0, WORN)[::-1] // 4] * 2, 16, generated)
    assert "does not show the same scene" in refusal(*job, "--region=pose")
    assert not job[-1].exists()


def test_a_top_under_an_open_jacket_is_part_of_the_old_garment(samples, sam_weights):
    clip = open_clip(str(samples / "situations" / "open_jacket.mp4"))
    skeleton = find_subject(clip, read_entries(samples / "situations" / "open_jacket.json")).skeleton(0)
    mask = segment_garment(Sam(sam_weights, torch.device("cpu")), clip.frame(0), skeleton, Category.UPPER)
    joints = skeleton.joints
    for x, y in np.array([joints[SHOULDERS + HIPS].mean(axis=0), *(joints[SHOULDERS] + joints[ELBOWS]) / 2], int):
        assert mask[y, x]
