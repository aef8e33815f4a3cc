"""Drafts, and footage of more than 30 frames a second."""

from dataclasses import replace

import numpy as np
import pytest

from boomvvt_core.config import TryOnConfig
from boomvvt_core.masks.interpolation import between
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import LONG_SKIRT, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.layout import GUIDED, MASK_FREE
from boomvvt_core.models.wan_animate.spec import QUADRATIC_FROM
from boomvvt_core.pipeline.frame_rate import sampled_indices
from boomvvt_core.pipeline.try_on import TryOnPipeline
from support.command import boomvvt, succeeds
from support.scenes import WORN
from support.stand_ins import ReplayBackbone, ReplayEditor


def files_at(rate, scene, folder):
    folder.mkdir()
    files = save_scene(scene, WORN, LONG_SKIRT, folder)
    write_frames([scene.picture(frame, WORN) for frame in range(scene.frames)], rate, files.clip)
    return files


def job_of(files):
    return "try-on", files.clip, files.garment, "--poses", files.poses, "--region=pose", "--category=lower"


def work(plan):
    total = 0
    for window in plan["windows"]:
        tokens = (window["frames"] // 4 + 2) * np.prod(window["size"]) / 256
        total += window["steps"] * tokens * (1 + tokens / QUADRATIC_FROM)
    return total


@pytest.mark.parametrize("seed", range(40))
def test_sampled_frames_are_in_order_fit_the_window_and_hold_both_ends(seed):
    random = np.random.default_rng(seed)
    step = int(random.integers(1, 5))
    overlap = int(random.choice([0, 1, 4 * step + 1]))
    count = overlap + int(random.integers(1, 40))
    keyframes = set(random.integers(overlap, count, 3).tolist())
    indices = sampled_indices(count, step, keyframes, overlap)
    assert (indices[0], indices[-1], len(indices)) == (0, count - 1, -(-(count - 1) // step) + 1)
    assert indices == sorted(set(indices))
    assert [index for index in indices if index < overlap] == list(range(0, overlap, step))
    assert all(min(abs(keyframe - index) for index in indices) < step for keyframe in keyframes)


def test_a_frame_between_follows_motion_that_is_not_even():
    random = np.random.default_rng(0)
    old, new = (random.integers(0, 255, (24, 24, 3), np.uint8).repeat(6, 0).repeat(6, 1) for _ in range(2))
    source, made = ([np.roll(cloth, shift, axis=1) for shift in (0, 2, 4)] for cloth in (old, new))
    (middle,) = between(made[0], made[2], source)
    errors = (
        np.abs(each - made[1].astype(float))[12:-12, 12:-12].mean() for each in (middle, made[0] / 2 + made[2] / 2)
    )
    assert next(errors) < next(errors) / 5


def test_twice_the_rate_costs_no_more_and_a_draft_under_a_third(tmp_path):
    scene = Scene((312, 416), frames=91, turn=0.05)
    slow = job_of(files_at(30, scene, tmp_path / "30"))
    fast = job_of(files_at(60, replace(scene, frames=181), tmp_path / "60"))
    standard = succeeds(*slow, "--dry-run")
    assert (
        work(succeeds(*fast, "--dry-run")) < 1.1 * work(standard) < work(succeeds(*fast, "--dry-run", "--every-frame"))
    )
    draft = succeeds(*slow, "--dry-run", "--quality=draft")
    assert work(draft) < work(standard) / 3
    assert {window["steps"] for window in draft["windows"]} == {4}
    assert draft["stills"] == standard["stills"]


@pytest.mark.parametrize("layout", [GUIDED, MASK_FREE])
def test_every_frame_of_a_fast_clip_is_dressed_though_half_are_sampled(tmp_path, layout):
    scene = Scene((192, 256), frames=40, turn=0.1)
    files = files_at(60, scene, tmp_path / "60")

    def answer(frame):
        return scene.picture(frame, [*WORN, LONG_SKIRT])

    backbone = ReplayBackbone(answer, replace(window_spec_of(layout), length=13, smallest_area=0))
    pipeline = TryOnPipeline(ReplayEditor(answer), backbone, cache_dir=tmp_path / "cache")
    config = TryOnConfig(poses=files.poses, region="pose", category="lower", megapixels=0.05)
    result = pipeline(files.clip, files.garment, config)
    assert len(backbone.requests) > 1
    assert [len(request.overlap) for request in backbone.requests[1:]] == [5] * (len(backbone.requests) - 1)
    assert all(len(request.frames) <= 13 and np.diff(request.frames).mean() > 1.7 for request in backbone.requests)
    for frame, picture in enumerate(result.frames()):
        assert np.abs(picture.astype(int) - answer(frame))[scene.mask(frame, LONG_SKIRT)].mean() < 8


def test_a_draft_is_a_whole_clip_and_its_stills_can_be_kept(tmp_path, sampled):
    files = files_at(30, Scene((144, 192), frames=10), tmp_path / "30")
    job = *job_of(files), "--models=tiny", "-o", tmp_path / "out.mp4"
    assert boomvvt(*job, "--quality=draft")[0] == 0
    result = open_clip(str(tmp_path / "out.mp4"))
    assert (len(result), result.rate, result.size) == (10, 30, (144, 192))
    assert "4 steps, one frame in 2" in sampled[-1]
    sampled.clear()
    assert boomvvt(*job, "--image-steps=4")[0] == 0
    assert [stage.split()[0] for stage in sampled] == ["Window"]
