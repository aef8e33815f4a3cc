"""Several people in one job, each in a garment of their own."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from boomvvt_core import TryOnConfig, TryOnPipeline, UserError
from boomvvt_core.masks.ops import erode, grow
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.mannequin import COAT
from boomvvt_core.models.base import LatentGeometry, WindowSpec
from support.command import boomvvt, refusal, succeeds
from support.crowds import FIGURE, GREEN, RED, Walker, filmed, frame_of, walk
from support.stand_ins import ReplayBackbone, ReplayEditor

BLUE = replace(RED, colour=(40, 70, 230))
YELLOW = replace(RED, colour=(235, 215, 40))
FRAMES = 13
SPEC = WindowSpec(LatentGeometry(frame_stride=1, size_multiple=1), length=FRAMES)


def dressed(clip, entries, walkers, index, top, **settings):
    """By a perfect model, which changes that walker's top and shows everyone else as they were."""
    changed = [replace(walker, top=top) if number == index else walker for number, walker in enumerate(walkers)]

    def answer(frame):
        frame += settings.get("start", 0)
        before, after = (frame_of(each, frame)[0] for each in (walkers, changed))
        return np.where((before != after).any(axis=2, keepdims=True), after, clip.frame(frame))

    pipeline = TryOnPipeline(ReplayEditor(answer), ReplayBackbone(answer, SPEC))
    config = TryOnConfig(poses=entries, region="pose", person=index + 1, check_stills=False, **settings)
    return pipeline(clip, FIGURE.garment_photo(top), config)


def is_like(picture, top):
    return np.abs(picture.astype(int) - top.colour).max(axis=2) < 50


def test_where_two_cross_the_nearer_stays_in_front_and_no_old_garment_comes_back(tmp_path):
    walkers = Walker(RED, walk(150, 330, frames=FRAMES), 0.85), Walker(GREEN, walk(330, 150, frames=FRAMES), 1.0)
    clip, entries = filmed(walkers, tmp_path / "a.mp4")
    coat = replace(COAT, colour=YELLOW.colour, flare=0.8)  # wider than what it replaces, so the two contest pixels
    first = dressed(clip, entries, walkers, 0, BLUE)
    second = dressed(clip, entries, walkers, 1, coat, category="outer")
    together = list(first.together_with(second).frames())
    truth = [replace(walker, top=top) for walker, top in zip(walkers, (BLUE, coat), strict=True)]
    for frame, (picture, reversed_order) in enumerate(zip(together, second.together_with(first).frames(), strict=True)):
        right = frame_of(truth, frame)[0]
        assert np.array_equal(picture, reversed_order)
        for top in (BLUE, YELLOW):
            if (cloth := erode(is_like(right, top), 1)).sum() > 50:
                assert is_like(picture, top)[cloth].mean() > 0.97, frame
        assert (is_like(picture, RED) | is_like(picture, GREEN)).sum() < 40, frame


def test_two_parts_of_one_clip_and_one_person_twice(tmp_path):
    walkers = [Walker(RED, [240] * FRAMES)]
    clip, entries = filmed(walkers, tmp_path / "a.mp4")
    early = dressed(clip, entries, walkers, 0, BLUE, start=1, end=3, trim=True)
    late = dressed(clip, entries, walkers, 0, YELLOW, start=6, end=8, trim=True)
    cloth = erode(is_like(clip.frame(0), RED), 2)
    worn = [
        next(top for top in (RED, BLUE, YELLOW) if is_like(picture, top)[cloth].all())
        for picture in early.together_with(late).frames()
    ]
    assert worn == [BLUE] * 3 + [RED] * 2 + [YELLOW] * 3
    with pytest.raises(UserError, match="dressed twice"):
        early.together_with(dressed(clip, entries, walkers, 0, YELLOW, start=3, end=5)).frames()


def test_the_command_dresses_both_and_encodes_once(tmp_path, monkeypatch, sampled, renders):
    monkeypatch.chdir(tmp_path)
    walkers = Walker(RED, [130] * 5, 0.95), Walker(GREEN, [350] * 5)
    clip, entries = filmed(walkers, tmp_path / "a.mp4")
    (tmp_path / "a.json").write_text(json.dumps(entries))
    for name, top in (("blue.png", BLUE), ("yellow.png", YELLOW)):
        Image.fromarray(FIGURE.garment_photo(top)).save(name)
    quick = "--models=tiny", "--region=pose", "--steps=1", "--no-check-stills"
    job = "try-on", "a.mp4", "blue.png", "--poses=a.json", *quick, "-o", "b.mp4"
    assert "dressed twice" in refusal(*job, "--dress", 1, "upper", "yellow.png")
    assert "no person 3" in refusal(*job, "--dress", 3, "upper", "yellow.png")
    assert "no file lost.png" in refusal(*job, "--dress", 2, "upper", "lost.png")
    assert [
        other["person"] for other in succeeds(*job, "--dress", 2, "upper", "yellow.png", "--dry-run")["others"]
    ] == [2]
    assert not sampled

    extras = "--matte=matte.mp4", "--layer=layer", "--report=report.json", "--look=none"
    assert boomvvt(*job, "--dress", 2, "upper", "yellow.png", *extras)[0] == 0
    stages = [stage.split()[0] for stage in sampled]
    assert stages == sorted(stages) and stages.count("Window") == 2
    (written,) = renders
    shown = frame_of(walkers, 2)[1]
    changed = (list(written.composited())[2] != clip.frame(2)).any(axis=2)
    for top in (RED, GREEN):
        cloth = erode(is_like(clip.frame(2), top), 2)
        assert changed[cloth].mean() > 0.9
        assert open_clip("matte.mp4").frame(2)[cloth].mean() > 240
    assert not changed[~grow(shown >= 0, 45)].any()
