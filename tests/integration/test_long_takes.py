"""Many windows: seams, colour, cuts, resuming, redoing one, and memory."""

import json
import os
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch

from boomvvt_core.cache.disk import Cache
from boomvvt_core.config import TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.host.loading import with_speed_lora
from boomvvt_core.host.loras import apply_loras
from boomvvt_core.host.startup import require_comfyui
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import LONG_SKIRT, Scene
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.world import UNSEEN, numbered
from boomvvt_core.models.wan_animate.layout import MASK_FREE
from boomvvt_core.models.wan_animate.spec import WAN
from boomvvt_core.pipeline.references import stills_of
from boomvvt_core.pipeline.result import write_video
from boomvvt_core.pose.keypoints import read_entries, to_entries
from support import random_models
from support.command import boomvvt
from support.scenes import WORN, keyframes_of, truly_dressed
from support.stages import sample

SCENE = Scene((96, 128), frames=25)
QUICK = TryOnConfig(steps=1)


def with_window(models, frames):
    return replace(models, model=apply_loras(models.model, WAN, [], replace(MASK_FREE, window=frames)))


def numbers(stages):
    found = [int(stage.split()[1]) for stage in stages if stage.startswith("Window")]
    stages.clear()
    return found


@pytest.fixture
def job(video_models, tmp_path):
    """Three windows of a random model. Each call is a new job in the same work folder."""
    dressed = truly_dressed(keyframes_of(SCENE, tmp_path, window=13), SCENE, LONG_SKIRT)

    def run(config=QUICK, models=video_models, keyframes=dressed, folder="work", **given):
        return sample(keyframes, with_window(models, 13), config, Cache(tmp_path / folder), **given)

    run.keyframes = dressed
    return run


def frames_of(render):
    return np.array(list(render.composited()))


def test_cancelled_job_resumes_to_the_same_result(job, sampled):
    def cancel_in_the_last(stage, done, total):
        if stage.startswith("Window 3"):
            raise KeyboardInterrupt

    whole = frames_of(job(folder="uninterrupted"))
    with pytest.raises(KeyboardInterrupt):
        job(progress=cancel_in_the_last)
    sampled.clear()
    assert np.array_equal(frames_of(job()), whole)
    assert numbers(sampled) == [3]


def test_prompts_encoded_in_batches_give_the_same_result(job, monkeypatch):
    at_once = frames_of(job())
    monkeypatch.setattr("boomvvt_core.pipeline.window_sampler.PROMPTS_AT_ONCE", 2)
    assert np.array_equal(frames_of(job(folder="batched")), at_once)


def test_nothing_is_reused_after_a_change_that_affects_it(job, sampled, video_models):
    job()
    assert numbers(sampled) == [1, 2, 3]
    job()
    assert numbers(sampled) == []
    other_lora = with_speed_lora(video_models.model, random_models.lora(video_models.model, 1))
    for change in (
        {"config": replace(QUICK, seed=1)},
        {"config": replace(QUICK, steps=2)},
        {"config": replace(QUICK, whole_frame=True)},
        {"models": replace(video_models, model=other_lora)},
        {"models": replace(video_models, origin="other files")},
    ):
        job(**change)
        assert numbers(sampled) == [1, 2, 3], change
    last = max(job.keyframes.frames)
    still = SCENE.picture(last, [*WORN, replace(LONG_SKIRT, colour=(230, 20, 20))])
    job(keyframes=job.keyframes.with_still(last, still))
    assert numbers(sampled)[-1] == 3


def test_redo_changes_one_window_and_rejoins_the_next(job, sampled):
    first = job()
    sampled.clear()
    again = job(replace(QUICK, redo={2: 7}))
    assert numbers(sampled) == [2]
    change = np.abs(frames_of(first).astype(int) - frames_of(again)).mean(axis=(1, 2, 3))
    redone = first.windows[1].window.new
    assert np.flatnonzero(change).tolist() == list(redone[:-1])
    assert change[redone[-2]] < change[redone[1]] / 2

    both = job(replace(QUICK, redo={1: 5, 2: 7}))
    assert numbers(sampled) == [1]
    assert np.array_equal(frames_of(both)[redone.start :], frames_of(again)[redone.start :])
    as_one = job(replace(QUICK, redo={1: 7, 2: 7}))
    assert numbers(sampled) == [1, 2]
    assert not np.array_equal(frames_of(as_one)[redone.start - 1], frames_of(first)[redone.start - 1])
    with pytest.raises(UserError, match=r"no window 4 to redo\. Choose from 1 to 3"):
        job(replace(QUICK, redo={4: 1}))


def test_killed_command_resumes_to_the_same_file(tmp_path):
    (comfyui := tmp_path / "ComfyUI").mkdir()  # with a user folder of its own
    for part in require_comfyui().iterdir():
        if part.name == "folder_paths.py":
            (comfyui / part.name).write_bytes(part.read_bytes())
        elif part.name != "user":
            (comfyui / part.name).symlink_to(part)
    take, top = numbered(UNSEEN, 0)
    files = save_take(replace(take, scene=replace(take.scene, frames=24, turn=1, heading=0)), top, tmp_path / "take")
    job = ["try-on", files.clip, files.garment, "--poses", files.poses, "--models=tiny", "--region=pose"]
    job += ["--retries=0", "-o"]
    command = [sys.executable, "-P", "-m", "boomvvt_core", *job, tmp_path / "resumed.mp4"]
    options = {"env": os.environ | {"COMFYUI_PATH": str(comfyui)}, "text": True, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process:
        next(line for line in process.stderr if line.startswith("Window 2"))
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "resumed.mp4").exists()
    said = subprocess.run(command, check=True, **options).stderr.splitlines()
    kept = [line.endswith("from the cache") for line in said if line.startswith(("Dressing", "Window "))]
    assert kept == [True, True, True, False, False]
    assert [path.name for path in (comfyui / "user" / "__boomvvt").glob("job-*")] == []
    assert boomvvt(*job, tmp_path / "whole.mp4")[0] == 0
    assert (tmp_path / "resumed.mp4").read_bytes() == (tmp_path / "whole.mp4").read_bytes()


def test_windows_stop_at_a_cut_and_an_empty_stretch_costs_nothing(scene_files, tmp_path, renders, sampled):
    scene = Scene(frames=9)
    empty = np.full((256, 192, 3), 20, np.uint8)
    shot = [scene.picture(frame, WORN) for frame in range(9)]
    write_frames([*shot, *(picture // 3 * 2 for picture in shot), *[empty] * 200, *shot], 16, scene_files.clip)
    poses = read_entries(scene_files.poses)
    scene_files.poses.write_text(json.dumps([*poses, *poses, *to_entries([[]] * 200, scene.size), *poses]))
    job = "try-on", scene_files.clip, scene_files.garment, "--poses", scene_files.poses, "-o", tmp_path / "a.mp4"
    assert boomvvt(*job, "--models=tiny", "--region=pose", "--steps=1")[0] == 0
    assert [take.window.frames for take in renders[0].windows] == [range(9), range(9, 18), range(218, 227)]
    assert numbers(sampled) == [1, 2, 3]
    same = [np.array_equal(*pair) for pair in zip(renders[0].clip.frames(), renders[0].composited(), strict=True)]
    assert same == [False] * 18 + [True] * 200 + [False] * 9


def test_memory_holds_a_window_and_not_the_clip(video_models, tmp_path):
    def peak(frames):
        scene = Scene((480, 640), frames)
        (tmp_path / str(frames)).mkdir()
        keyframes = keyframes_of(scene, tmp_path / str(frames), window=13)
        keyframes = truly_dressed(keyframes, scene, LONG_SKIRT)
        tracemalloc.start()
        try:
            write_video(sample(keyframes, with_window(video_models, 13), QUICK, Cache(tmp_path)), tmp_path / "out.mp4")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(69) - peak(21) < 5 * 480 * 640 * 3


def test_vae_that_runs_out_of_memory_is_tiled(job, video_models):
    vae = random_models.vae()
    refused = []
    for name in ("encode", "decode"):
        whole = getattr(vae.first_stage_model, name)
        tiled = getattr(vae, f"{name}_tiled_3d")

        def short_of_memory(*given, whole=whole, name=name, **named):
            if not refused or refused[-1] != "tiling":
                refused.append(name)
                raise torch.OutOfMemoryError
            return whole(*given, **named)

        def in_tiles(*given, tiled=tiled, **named):
            refused.append("tiling")
            return (tiled(*given, **named), refused.append("done"))[0]

        setattr(vae.first_stage_model, name, short_of_memory)
        setattr(vae, f"{name}_tiled_3d", in_tiles)
    tiled = frames_of(job(models=replace(video_models, vae=vae), folder="tiled"))
    usual = frames_of(job())
    assert {"encode", "decode"} <= set(refused)
    assert np.abs(tiled.astype(int) - usual).mean() < 1


def with_red(keyframes, frame):
    red = SCENE.picture(frame, [*WORN, replace(LONG_SKIRT, colour=(230, 20, 20))])
    return replace(keyframes, dressed=keyframes.with_still(frame, red).dressed)


def test_a_changed_still_remakes_only_its_windows_and_an_approved_redo_stays(job, sampled):
    approved = replace(QUICK, redo={3: 7})
    before = job(approved)
    made_from = [stills_of(job.keyframes, each.window) for each in before.windows]
    still = next(frame for frame in made_from[0] if frame not in made_from[2])
    sampled.clear()
    after = job(approved, keyframes=with_red(job.keyframes, still))
    remade = [number for number, stills in enumerate(made_from, 1) if still in stills]
    assert numbers(sampled) == remade
    assert [a.file == b.file for a, b in zip(before.windows, after.windows, strict=True)] == [
        number not in remade for number in (1, 2, 3)
    ]
    last = remade[-1] - 1  # it ends on the frame that the next window continues from
    seam = after.windows[last].window.new[-1]
    assert np.array_equal(after.windows[last].crop(seam).pixels, before.windows[last].crop(seam).pixels)

    assert np.array_equal(frames_of(job(approved)), frames_of(before))
    assert numbers(sampled) == []
