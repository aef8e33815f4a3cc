"""The whole pipeline on drawn scenes, with a flawed model, and SAM's and the tracker's answers known too."""

from dataclasses import replace
from threading import Event, current_thread, main_thread

import cv2
import numpy as np
import pytest
import torch

from boomvvt_core.config import Category
from boomvvt_core.geometry import size_of
from boomvvt_core.masks.ops import erode, grow
from boomvvt_core.masks.sam import Sam
from boomvvt_core.masks.segment import segment_garment
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import world
from boomvvt_core.miniature.wardrobe import SLEEVES
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.layout import GUIDED
from boomvvt_core.pose.subject import follow
from boomvvt_core.report.checks import HANDS, OLD
from boomvvt_core.report.curves import measure
from boomvvt_core.report.findings import Report
from boomvvt_core.report.report_input import ReportInput
from boomvvt_core.report.worst_frames import cards
from support.known import KnownTryOn

PALER = np.array([14, 24, 26], np.uint8)


@pytest.fixture
def sleeves_off(tmp_path):
    return KnownTryOn.numbered(5, "wrist", "cap", tmp_path)


def test_newly_bare_arms_take_the_tone_of_the_persons_own_skin(sleeves_off):
    known = sleeves_off

    def with_paler_skin(frame):
        return known.answer(frame) + PALER * known.part(frame, known.top, world.Part.SKIN)[..., None]

    for frame, picture in enumerate(known.run(made=with_paler_skin).frames()):
        bared = erode(known.old(frame) & known.part(frame, known.top, world.Part.SKIN), 3)
        assert bared.sum() > 100
        assert np.abs(np.median(picture[bared], axis=0) - world.SKIN).max() <= 3
        cloth = erode(known.part(frame, known.top, world.Part.CLOTH), 3)
        assert np.abs(np.median(picture[cloth], axis=0) - known.top.colour).max() <= 6


def test_a_flawed_model_leaves_no_old_garment_and_the_report_agrees(sleeves_off):
    known = sleeves_off
    result = known.run()
    for frame, matte in enumerate(result.render.mattes()):
        assert matte[known.old(frame)].mean() > 0.998
        assert (matte[~grow(known.old(frame) | known.new(frame), 6)] > 0.5).sum() < 0.02 * known.old(frame).sum()
    assert not [found for found in _report(result).findings if found.check in (OLD, HANDS)]


def test_the_report_says_which_stage_left_the_old_collar(tmp_path):
    known = KnownTryOn.numbered(5, "elbow", "elbow", tmp_path)

    def collar(frame):
        rows = np.arange(known.size[1])[:, None]
        return known.old(frame) & (rows < np.flatnonzero(known.old(frame).any(axis=1))[0] + 24)

    def with_collar(frame):
        return np.where(collar(frame)[..., None], known.source(frame), known.answer(frame))

    def advice(result):
        report = _report(result)
        assert len(cards(report)) == len(report.worst)
        return {found.advice for found in report.findings if found.check is OLD}

    assert advice(known.run(made=with_collar)) == {"Redo window 1."}
    (of_the_still,) = advice(known.run(made=with_collar, stills=with_collar))
    assert "Re-roll" in of_the_still
    result = known.run()
    kept = replace(result.render, keep=np.array([collar(frame) for frame in range(len(result))]))
    assert advice(replace(result, render=kept)) == {OLD.remedy}


def test_the_report_sees_a_hand_that_the_model_has_redrawn(tmp_path):
    known = KnownTryOn.numbered(5, "elbow", "elbow", tmp_path)
    render = known.run().render

    def with_hands(picture, frame, colour):
        for _, elbow, wrist in render.area.subject.skeleton(frame).arms:
            cv2.circle(picture, (wrist + 0.25 * (wrist - elbow)).round().astype(int), 13, colour, cv2.FILLED)
        return picture

    write_frames([with_hands(known.source(f), f, world.SKIN) for f in range(3)], 8, tmp_path / "hands.mp4")
    keyframes = replace(render.keyframes, clip=open_clip(str(tmp_path / "hands.mp4")))
    results = [with_hands(known.answer(f), f, (190, 140, 125) if f == 1 else world.SKIN) for f in range(3)]
    checked = ReportInput(keyframes, render.area, lambda frames: (results[frame] for frame in frames))
    report = Report(checked, measure(checked, None))
    assert list(report.curves[HANDS] > HANDS.limit) == [False, True, False]
    assert "composite" in report.peaks[HANDS].advice
    assert len(cards(report)) == len(report.worst)


def _report(result):
    checked = ReportInput.of(result.render)
    return Report(checked, measure(checked, None))


def test_sam_does_not_take_a_large_print_for_the_garment(sam_weights):
    take, top = world.numbered(world.UNSEEN, 1, post_share=1)
    top = replace(top, sleeve=SLEEVES["wrist"])
    picture, garment = (each.repeat(4, 0).repeat(4, 1) for each in (take.picture(0, top), take.garment(0, top)))
    skeleton = follow(take.subject.detected[:1] * (4, 4, 1), size_of(picture), 16).skeleton(0)
    mask = segment_garment(Sam(sam_weights, torch.device("cpu")), picture, skeleton, Category.UPPER)
    assert garment[mask].mean() > 0.9
    assert mask[garment].mean() > 0.9


def test_a_window_is_tracked_while_the_next_is_sampled_from_its_new_garment(tmp_path):
    known = KnownTryOn.numbered(5, "wrist", "cap", tmp_path, frames=12)
    next_has_begun = Event()

    def made(frame):
        if frame == 11:
            next_has_begun.set()
        return known.answer(frame)

    def old(frame):
        assert current_thread() is main_thread() or next_has_begun.wait(30)
        return KnownTryOn.old(known, frame)

    known.old = old
    spec = replace(window_spec_of(GUIDED), length=9, overlap=1, smallest_area=0)
    result = known.run(made=made, spec=spec, window=9)
    _, second = known.backbone.requests
    frame = second.frames[0]
    bared = erode(second.view.mask(known.old(frame) & ~known.new(frame), known.size), 3)
    assert bared.any()
    assert np.abs(second.overlap[0].astype(int) - second.view.picture(known.answer(frame)))[bared].mean() < 12
    for frame, matte in enumerate(result.render.mattes()):
        assert matte[known.old(frame)].mean() > 0.998
