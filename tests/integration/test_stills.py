"""Which stills are drawn, how sharply, and what is done with a bad take."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.errors import UserError
from boomvvt_core.masks.ops import erode
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import world
from boomvvt_core.miniature.mannequin import LONG_SKIRT, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.models.wan_animate.layout import MASK_FREE
from boomvvt_core.pipeline.still_checks import Fault
from boomvvt_core.pose.keypoints import to_entries
from support.command import refusal, succeeds
from support.known import KnownTryOn
from support.scenes import WORN

FACING = {"heading": 0, "turn": 0.02, "travel": 0}


@pytest.fixture
def known(tmp_path):
    return KnownTryOn.numbered(5, "elbow", "elbow", tmp_path, **FACING)


def wrong_colour(known):
    other = replace(known, top=replace(known.top, colour=known.top.colour[::-1]))
    return other.answer


def dressed(known, takes, layout=None, **settings):
    """`takes` are the editor's answers in turn, and the last is repeated."""
    pipeline = known.pipeline(**({"layout": layout} if layout else {}))
    editor = pipeline.models.image_editor
    editor.answer = lambda frame: takes[min(len(editor.requests), len(takes)) - 1](frame)
    config = known.config(**settings)
    return pipeline.edit_keyframes(pipeline.analyse(known.clip, config), known.photo, config), editor.requests


def shows(keyframes, answer, known):
    (frame,) = keyframes.stills
    cloth = erode(known.new(frame), 4)
    return np.abs(keyframes.picture(frame).astype(int) - answer(frame))[cloth].mean() < 4


def test_a_right_still_is_drawn_once(known):
    keyframes, requests = dressed(known, [known.answer])
    assert len(requests) == 1
    assert [(verdict.fault, verdict.earlier) for verdict in keyframes.verdicts.values()] == [(Fault.NONE, ())]


@pytest.mark.parametrize(("fault", "said"), [("colour", "colours"), ("old", "old garment"), ("moved", "moved")])
def test_a_wrong_first_take_is_drawn_again_and_the_job_says_so(known, fault, said, caplog):
    first = {
        "colour": wrong_colour(known),
        "old": known.source,
        "moved": lambda frame: np.roll(known.answer(frame), 45, axis=1),
    }[fault]
    with caplog.at_level(logging.INFO, "boomvvt"):
        keyframes, requests = dressed(known, [first, known.answer])
    assert len(requests) == 2
    assert shows(keyframes, known.answer, known)
    (verdict,) = keyframes.verdicts.values()
    assert verdict.fault is Fault.NONE
    assert "The best of 2 takes" in str(verdict)
    assert said in verdict.earlier[0]
    assert str(verdict) in caplog.text


def test_the_best_of_the_failed_takes_is_used_up_to_the_limit(known):
    wrong = wrong_colour(known)
    keyframes, requests = dressed(known, [known.source, wrong, known.source], retries=3)
    assert len(requests) == 4
    assert shows(keyframes, wrong, known)
    assert len(dressed(known, [wrong], retries=0)[1]) == len(dressed(known, [wrong], check_stills=False)[1]) == 1


def test_the_job_stops_before_the_video_if_every_take_is_the_old_garment(known):
    pipeline = known.pipeline(stills=known.source)
    with pytest.raises(UserError, match="still shows the old garment"):
        pipeline(known.clip, known.photo, known.config())
    assert (len(pipeline.models.image_editor.requests), pipeline.models.video_backbone.requests) == (3, [])


def test_an_unchanged_still_of_a_garment_like_the_photo_is_doubted_but_not_refused(known):
    known.top = known.take.worn
    keyframes, _ = dressed(known, [known.source])
    assert ["hardly changed" in verdict.reason for verdict in keyframes.verdicts.values()] == [True]


def test_a_reroll_and_an_own_still_are_never_replaced(known):
    wrong = wrong_colour(known)
    keyframes, requests = dressed(known, [known.answer, wrong, known.answer], frames=[1], reroll={1: 7})
    assert (len(requests), shows(keyframes, wrong, known), keyframes.verdicts[1].fault) == (2, True, Fault.UNLIKE)
    keyframes, requests = dressed(known, [known.answer], still={1: wrong(1)})
    assert (requests, keyframes.stills, shows(keyframes, wrong, known)) == ([], [1], True)


def test_a_garment_that_reaches_its_boxs_edge_is_drawn_again_in_a_larger_one(known):
    known.top = replace(known.top, hem=2.6)
    keyframes, requests = dressed(known, [known.answer], check_stills=False)
    first, *_, last = (view.box for request in requests for view in request.views.values())
    assert last.holds(first)
    assert shows(keyframes, known.answer, known)


@pytest.fixture
def turning(tmp_path):
    return KnownTryOn.numbered(5, "elbow", "elbow", tmp_path, frames=33, heading=0, turn=0.5, travel=0)


def test_a_route_that_takes_only_a_reference_gets_one_still_a_side_and_the_second_sees_the_first(turning):
    keyframes, requests = dressed(turning, [turning.answer], window=9)
    assert len(keyframes.frames) > 4
    assert [np.sign(keyframes.subject.facing[frame].round()) for frame in keyframes.stills] == [1, -1]
    assert [request.primary is not None for request in requests] == [False, True]
    assert len(dressed(turning, [turning.answer], MASK_FREE, window=9)[0].dressed) == len(keyframes.frames)
    assert len(dressed(turning, [turning.answer], window=9, sheets="always")[0].dressed) == len(keyframes.frames)

    mask_free = turning.pipeline(layout=MASK_FREE)
    config = turning.config(window=9)
    with pytest.raises(UserError, match="Set `sheets` to always"):
        mask_free.sample_video(keyframes, mask_free.measure_edit_area(keyframes, config), config)


def test_stills_that_copy_a_doubtful_first_one_are_not_all_drawn_again(turning):
    keyframes, requests = dressed(turning, [wrong_colour(turning)], MASK_FREE, window=9)
    assert len(requests) == len(keyframes.frames) + 2


def test_windows_with_no_still_of_their_own_are_tracked_and_keep_the_references_colour(turning):
    pipeline = turning.pipeline()
    short = replace(pipeline.models.video_backbone.spec, length=9, overlap=1)

    def drifting(frame):
        picture = turning.answer(frame).astype(int)
        picture[turning.new(frame)] += (8, 8, -8)
        return picture.clip(0, 255).astype(np.uint8)

    result = turning.run(made=drifting, spec=short, window=9)
    render = result.render
    assert any(set(sampled.window.keyframes) <= render.keyframes.spare for sampled in render.windows)
    for frame, picture in enumerate(result.frames()):
        assert render.made[frame].crop(frame).need is not None
        cloth = erode(turning.part(frame, turning.top, world.Part.CLOTH), 3)
        assert np.abs(np.median(picture[cloth], axis=0) - turning.top.colour).max() <= 4


@pytest.mark.parametrize("size", [(1080, 1920), (1920, 1080)])
@pytest.mark.parametrize("category", ["upper", "lower"])
def test_a_dry_run_lists_stills_that_are_nearly_as_sharp_as_1080p(tmp_path, size, category):
    files = save_scene(Scene(size, frames=2), WORN, LONG_SKIRT, tmp_path)
    job = "try-on", files.clip, files.garment, "--poses", files.poses, "--region=pose", "--category", category
    plan = succeeds(*job, "--dry-run")
    assert {still["frame"] for still in plan["stills"]} == {window["reference"] for window in plan["windows"]}
    for still in plan["stills"]:
        assert np.prod(still["size"]) == pytest.approx(1024**2, rel=0.04)
        assert np.divide(still["size"], still["box"][2:]).min() >= 0.8
    assert {
        tuple(still["size"]) for still in succeeds(*job, "--dry-run", "--sheets=always", "--frames=0,1")["stills"]
    } == {(624, 832)}


def test_the_model_is_given_the_photo_cropped_to_its_garment(known):
    wide = np.pad(known.photo, ((300, 200), (500, 700), (0, 0)), constant_values=255)
    for crop in (True, False):
        pipeline = known.pipeline()
        config = known.config(crop_photo=crop)
        pipeline.edit_keyframes(pipeline.analyse(known.clip, config), wide, config)
        given = pipeline.models.image_editor.requests[0].garment.front
        assert (given < 250).any(axis=2).sum() == (wide < 250).any(axis=2).sum()
        assert (given.size < wide.size / 4) == crop


def test_report_compares_any_result_with_a_photo(known, tmp_path):
    poses = tmp_path / "poses.json"
    poses.write_text(json.dumps(to_entries(list(known.take.subject.detected[:, None]), world.SIZE)))
    Image.fromarray(known.photo).save(tmp_path / "photo.png")
    job = "report", tmp_path / "source.mp4", tmp_path / "result.mp4", "--poses", poses, "--region=pose", "--look=none"
    job += "-o", tmp_path / "report.png"
    for answer, is_wrong in ((known.answer, False), (wrong_colour(known), True)):
        write_frames([answer(frame) for frame in range(3)], 8, tmp_path / "result.mp4")
        figures = succeeds(*job, "--garment", tmp_path / "photo.png")
        assert figures["checks"]["product"]["frames_measured"]
        assert any(found["check"] == "product" for found in figures["findings"]) == is_wrong
    assert "product" not in succeeds(*job)["checks"]
    assert "one of the inputs" in refusal(*job, "--garment", tmp_path / "photo.png", "-o", tmp_path / "photo.png")


def test_a_catalogue_ends_with_a_page_that_has_the_doubtful_garment_first(known, tmp_path, monkeypatch):
    monkeypatch.setattr("boomvvt_core.cli.catalogue.pipeline_of", lambda *_: known.pipeline())
    poses = tmp_path / "poses.json"
    poses.write_text(json.dumps(to_entries(list(known.take.subject.detected[:, None]), world.SIZE)))
    (shop := tmp_path / "shop").mkdir()
    Image.fromarray(known.photo).save(shop / "a right.png")
    Image.fromarray(known.photo[..., ::-1]).save(shop / "b & wrong.png")
    job = "try-on", tmp_path / "source.mp4", shop, "--poses", poses, "--region=pose", "-o", tmp_path / "results"
    page = tmp_path / "results" / "catalogue.html"
    for key in ("made", "present"):
        assert len(succeeds(*job)[key]) == 2
        text = page.read_text()
        assert text.index("<h2>b &amp; wrong: doubtful") < text.index("<h2>a right</h2>")
        assert text.count("<img") == 4
    page.write_text("mine")
    succeeds(*job)
    assert page.read_text() == "mine"


def test_a_moved_pin_leaves_the_other_still_and_seed_reaches_a_reroll(tmp_path):
    known = KnownTryOn.numbered(5, "elbow", "elbow", tmp_path, frames=5, **FACING)
    pipeline = known.pipeline()
    requests = pipeline.models.image_editor.requests

    def drawn(**settings):
        requests.clear()
        config = known.config(check_stills=False, **settings)
        pipeline.edit_keyframes(pipeline.analyse(known.clip, config), known.photo, config)
        return sorted(frame for request in requests for frame in request.views)

    assert drawn(frames=[0, 4]) == [0, 4]
    assert drawn(frames=[1, 4]) == [1]
    assert drawn(frames=[1, 3]) == [3]
    assert drawn(frames=[1, 3], reroll={3: 7}) == [3]
    assert drawn(frames=[2, 3], reroll={3: 7}) == [2]
    assert drawn(frames=[2, 3], reroll={3: 7}, seed=1) == [2, 3, 3]
