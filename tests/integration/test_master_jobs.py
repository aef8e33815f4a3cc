"""Whole jobs on a camera master, and on a part of a clip."""

import json
import shutil
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from boomvvt_core import TryOnConfig, TryOnPipeline, UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.colour_space import ColourSpace
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.wardrobe import Top
from boomvvt_core.miniature.world import UNSEEN, Part, numbered
from support.command import boomvvt, refusal, succeeds
from support.masters import BT709, HLG, decoded, described, frame_from, heard, shoot

TAKE = numbered(UNSEEN, 0, post_share=0)[0]
TAKE = replace(TAKE, scene=replace(TAKE.scene, frames=9, turn=0, heading=0))
TOP = Top.named(["red", "cream", "bib", "elbow", "hip"])
QUICK = "--models=tiny", "--region=pose"
TRACKS = ("pcm_s24le", "stereo"), ("pcm_s16le", "mono")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_take(TAKE, TOP, tmp_path / "take")


def runs(files, clip, *options):
    code, _, said = boomvvt("try-on", clip, files.garment, "--poses", files.poses, *QUICK, *options)
    assert code == 0, said
    return said


def filmed(tags, squeeze=Fraction(1)):
    """The take in 10 bits, with a ramp from black to the peak along its top."""
    space = ColourSpace(tags["colorspace"], tags["color_primaries"], tags["color_trc"])
    frames = []
    for frame in range(9):
        picture = TAKE.picture(frame)
        picture = cv2.resize(picture, None, fx=float(1 / squeeze), fy=1, interpolation=cv2.INTER_AREA)
        luma, blue, red = cv2.split(space.to_samples(picture).round())
        luma[:4] = np.linspace(64, 940, luma[:4].size).round().reshape(4, -1)
        frames.append(frame_from([luma, blue[:, ::2], red[:, ::2]], "yuv422p10le"))
    return shoot("in.mov", frames, rate=8, timecode="01:02:03:04", tracks=TRACKS, sample_aspect_ratio=squeeze, **tags)


def cloth_of(path, frame):
    return np.median(open_clip(str(path)).frame(frame)[TAKE.parts(frame, TOP) == Part.CLOTH], axis=0)


@pytest.mark.parametrize(("tags", "squeeze"), [(HLG, 1), (BT709, 2)])
def test_a_master_its_layer_and_its_matte(files, tags, squeeze):
    source = filmed(tags, Fraction(squeeze))
    runs(
        files, source, "-o", "out.mov", "--layer=layer.mov", "--matte=matte.mov", "--report=report.json", "--look=none"
    )
    runs(files, source, "-o", "out.mp4")
    assert described("out.mov") == described(source) | {"codec": ("prores", "apch")}
    assert described("layer.mov") == described(source) | {"codec": ("prores", "ap4h"), "sound": []}
    assert all(np.array_equal(heard("out.mov", track), heard(source, track)) for track in range(2))
    assert np.abs(cloth_of("out.mov", 4) - cloth_of("out.mp4", 4)).max() <= 3
    assert np.abs(cloth_of("out.mov", 4) - cloth_of(source, 4)).max() > 50
    assert "findings" in json.loads(Path("report.json").read_bytes())
    for before, after, layer, matte in zip(*map(decoded, (source, "out.mov", "layer.mov", "matte.mov")), strict=True):
        alpha = layer[3] / 1023.75
        assert np.abs(alpha - (matte[0] - 64) / 876).max() < 0.01
        assert not alpha[:4].any()
        assert np.abs(after[0] - before[0])[:4].mean() < 0.5
        assert np.abs(after[0] - before[0])[alpha == 0].mean() < 0.5
        assert np.abs(before[0] + alpha * (layer[0] - before[0]) - after[0]).mean() < 0.5


def test_a_part_alone_and_in_the_whole_clip(files):
    source = filmed(BT709)
    said = runs(files, source, "-o", "whole.mov", "--start=0.25s", "--end=6", "--report=report.json", "--look=none")
    assert "The part is frames 2-6" in said
    assert "Windows: 1 (frames 0-4)" in said
    assert runs(files, source, "-o", "part.mov", "--start=2", "--end=0:00.8", "--trim").count("from the cache") >= 2
    before, whole, part = (
        np.array([planes[0] for planes in decoded(path)]) for path in (source, "whole.mov", "part.mov")
    )
    assert (np.abs(whole - before).mean(axis=(1, 2)) > 1).tolist() == [2 <= frame <= 6 for frame in range(9)]
    assert np.array_equal(part, whole[2:7])
    assert [described(path)["timecode"][-1] for path in (source, "whole.mov", "part.mov")] == ["4", "4", "6"]
    assert np.array_equal(heard("part.mov", 0), heard(source, 0)[12000:42000])
    assert np.array_equal(heard("whole.mov", 0), heard(source, 0))


def test_keypoints_and_masks_may_be_the_whole_clips_or_the_parts(files):
    entries = json.loads(files.poses.read_bytes())
    keep = np.zeros((9, *TAKE.picture(0).shape[:2]), bool)
    keep[5] = True
    write_frames([255 * np.dstack([mask] * 3).astype(np.uint8) for mask in keep], 8, Path("keep.mp4"))
    pipeline = TryOnPipeline.from_preset("tiny")
    results = []
    for poses, kept in ((entries, "keep.mp4"), (entries, keep), (entries[4:], keep[4:])):
        config = TryOnConfig(poses=poses, keep=kept, region="pose", start=4, steps=1)
        results.append(np.array(list(pipeline(files.clip, files.garment, config).frames())))
    assert np.array_equal(results[0], results[1])
    assert np.array_equal(results[0], results[2])
    changed = (results[0] != np.array(list(open_clip(str(files.clip)).frames()))).any(axis=(1, 2, 3))
    assert np.flatnonzero(changed).tolist() == [4, 6, 7, 8]
    with pytest.raises(UserError, match="leave no frame"):
        pipeline(files.clip, files.garment, replace(config, start="2s"))


def test_a_job_that_would_not_fit_on_the_disk_is_refused_before_sampling(files, sampled, monkeypatch):
    job = "try-on", files.clip, files.garment, "--poses", files.poses, *QUICK, "--megapixels=0.01"
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    assert "need about" in refusal(*job, "-o", "out.mp4")
    Path("results").mkdir()
    assert "need about" in refusal(*job, "-o", "results")
    assert not sampled


def test_sound_that_only_a_master_can_hold(files, sampled):
    frames = [av.VideoFrame.from_ndarray(TAKE.picture(frame)).reformat(format="yuv420p") for frame in range(9)]
    source = shoot("in.mkv", frames, "ffv1", 8, tracks=[("pcm_s16le", "19 channels")])
    job = "try-on", source, files.garment, "--poses", files.poses, *QUICK, "--steps=1"
    assert "write a .mov" in refusal(*job, "-o", "out.mp4")
    assert "write a .mov" in refusal(*job, "-o", "out.mov", "--side-by-side=pair.mp4")
    assert not sampled
    assert boomvvt(*job, "-o", "out.mov")[0] == 0
    assert np.array_equal(heard("out.mov", 0), heard(source, 0))


def test_the_cache_is_shown_and_cleared_by_clip(files, sampled):
    other = Path(filmed(BT709)).resolve()
    for clip in (files.clip, other):
        runs(files, clip, "-o", "out.mp4", "--steps=1")
    held = succeeds("cache")
    assert held["clips"].keys() == {str(files.clip), str(other)}
    assert max(held["clips"].values()) < held["bytes"] <= sum(held["clips"].values())
    assert "holds nothing for" in refusal("cache", "--clear", "another.mp4")

    other.unlink()
    assert succeeds("cache", "--clear", other.name)["clips"].keys() == {str(files.clip)}
    sampled.clear()
    runs(files, files.clip, "-o", "out.mp4", "--steps=1")
    assert not sampled
    assert succeeds("cache", "--clear-all") == held | {"bytes": 0, "clips": {}}
    assert not list(Path(held["folder"]).glob("*/*"))
