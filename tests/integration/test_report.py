"""The report, on the miniature world's true try-ons with faults planted in them."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.counterpart import frames_like
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import world
from boomvvt_core.report.chart import timeline
from boomvvt_core.report.checks import CHECKS, COLOUR, FACE, FLICKER, HANDS, LOOK, OLD, OUTSIDE, SEAM
from boomvvt_core.report.curves import measure
from boomvvt_core.report.findings import Report
from boomvvt_core.report.look import Look
from boomvvt_core.report.report_input import ReportInput
from boomvvt_core.report.worst_frames import cards
from support.clips import encode
from support.command import boomvvt, refusal, succeeds
from support.faults import COUNT, WINDOWS, TrueTryOn, flagged

CROSSED = 0  # a scene with a post in front of the mannequin
CLEAR = 5  # and one without


@pytest.fixture(scope="module", params=[CROSSED, CLEAR])
def each_scene(request, tmp_path_factory):
    scene = TrueTryOn.numbered(request.param, tmp_path_factory.mktemp("scene"))
    assert bool(scene.take.post) == (request.param == CROSSED)
    return scene


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return TrueTryOn.numbered(CLEAR, tmp_path_factory.mktemp("scene"))


@pytest.fixture(scope="module")
def look(look_weights):
    return Look(look_weights)


def test_true_video_raises_nothing(each_scene, look):
    report = each_scene.report(each_scene.true, look)
    assert (report.findings, report.redo, report.lines()[0]) == ([], [], "No frame is over a limit.")
    assert set(report.peaks) >= set(CHECKS) - {HANDS}  # the mannequin has none
    assert all(np.isfinite(report.curves[check]).mean() > 0.8 for check in (OUTSIDE, FLICKER, COLOUR, LOOK))


@pytest.mark.parametrize(
    "name",
    [
        "flicker",
        "seam",
        "changed face",
        "wrong garment",
        "old garment",
        "blot on the wall",
    ],
)
def test_fault_is_found_at_exactly_its_frames(each_scene, name):
    picture, check, frames = each_scene.planted()[name]
    report = each_scene.report(picture)
    assert flagged(report, check) == list(frames)
    windows = {number for number, new in enumerate(WINDOWS, 1) if set(new) & set(frames)}
    assert {window for found in report.findings if found.check is check for window in found.windows} == windows
    # A step in the garment's colour is also a drift, and a drift that starts at once is also a step.
    related = {FLICKER: {COLOUR}, SEAM: {COLOUR}, COLOUR: {SEAM}, FACE: {OUTSIDE}}.get(check, set())
    assert {found.check for found in report.findings} <= {check, *related}


def test_a_strip_of_the_old_garment_is_found_at_exactly_its_frames(scene):
    assert flagged(scene.report(scene.old_collar), OLD) == [24, 25, 26]


def test_a_redo_is_advised_only_where_another_seed_can_cure_it(scene):
    blotted = scene.report(scene.blot)
    assert (blotted.redo, "Lower `grow`" in str(blotted), "Redo" in str(blotted)) == ([], True, False)
    flickering = scene.report(scene.flicker)
    assert (flickering.redo, "Redo window 2." in str(flickering)) == ([2], True)


def test_colour_ramp_is_found_once_it_shows_and_is_not_taken_for_flicker(each_scene):
    (found,) = each_scene.report(each_scene.ramp).findings
    assert found.check is COLOUR
    assert 19 <= found.frames.start <= 23
    assert found.frames.stop == COUNT
    assert found.worst >= COUNT - 3


def test_wrong_print_in_the_right_colours_is_found_by_its_look(scene, look):
    report = scene.report(scene.other_print, look)
    assert set(flagged(report, LOOK)) <= set(WINDOWS[1])
    assert len(flagged(report, LOOK)) > len(WINDOWS[1]) / 2
    assert "Look against the keyframes" in str(report)


def _against(scene, source, result, subject=None):
    """With another source in place of the scene's."""
    write_frames(source, world.RATE, scene.folder / "other.mp4")
    keyframes = replace(scene.keyframes, clip=open_clip(str(scene.folder / "other.mp4")))
    area = replace(scene.area, subject=subject or scene.area.subject)
    take = ReportInput(keyframes, area, lambda frames: (result[frame] for frame in frames), WINDOWS)
    return Report(take, measure(take, None))


def _both(scene, change):
    return [[change(frame, scene.take.picture(frame, top)) for frame in range(COUNT)] for top in (None, scene.top)]


def test_light_that_flickers_in_the_source_too_is_no_fault(scene):
    source, result = _both(scene, lambda frame, picture: (picture * (1 - 0.08 * (frame in (5, 7)))).astype(np.uint8))
    assert _against(scene, source, result).findings == []
    steady = [scene.take.picture(frame) for frame in range(COUNT)]
    assert flagged(_against(scene, steady, result), FLICKER) == [5, 6, 7, 8]


def test_fade_is_no_drift(scene):
    def faded(frame, picture):
        return (255 - (255 - picture) * min((COUNT - frame) / 4, 1)).astype(np.uint8)

    report = _against(scene, *_both(scene, faded))
    assert flagged(report, COLOUR) == []
    assert np.isnan(report.curves[COLOUR][-2:]).all()


def test_nothing_is_compared_across_a_cut_and_a_lost_person_is_named(scene):
    source, _ = _both(scene, lambda _, picture: picture)
    torso = np.where(np.isin(np.arange(COUNT), (5, 6)), 0, scene.area.subject.torso)
    subject = replace(scene.area.subject, cuts=(WINDOWS[2].start,), torso=torso)
    report = _against(scene, source, list(map(scene.seam, range(COUNT))), subject)
    assert flagged(report, SEAM) == flagged(report, FLICKER) == []
    assert report.unchecked == [range(5, 7)]
    assert "not found in frames 5-6" in str(report)
    assert flagged(report, OUTSIDE) == [5, 6]
    assert len(cards(report)) == len(report.worst)


@pytest.mark.parametrize("seed", range(20))
def test_findings_cover_every_flagged_frame_and_name_its_window(scene, seed):
    rng = np.random.default_rng(seed)
    curves = {check: rng.choice([np.nan, 0.5, 1.5], COUNT, p=[0.3, 0.5, 0.2]) * check.limit for check in CHECKS}
    report = Report(ReportInput(scene.keyframes, scene.area, None, WINDOWS), curves)
    for check in CHECKS:
        own = [found for found in report.findings if found.check is check]
        over = flagged(report, check)
        assert [frame for found in own for frame in found.frames if frame in over] == over
        for found in own:
            assert {found.frames[0], found.frames[-1], found.worst} <= set(over)
            assert found.windows == sorted({frame // 11 + 1 for frame in found.frames if frame in over})
    assert len({found.check for found in report.worst}) == min(len({found.check for found in report.findings}), 6)


def test_timeline_is_red_where_and_when_the_fault_is(scene):
    picture = timeline(scene.report(scene.blot)).astype(int)
    rows, columns = np.nonzero((picture[34:, 250:, 0] > 180) & (picture[34:, 250:, 1] < 80))
    assert rows.max() < 66
    assert np.allclose([columns.min(), columns.max()], np.array([4, 7]) * 1000 / COUNT, atol=3)


def test_result_may_be_evened_or_scaled_but_not_of_another_length_or_shape(tmp_path):
    pictures = list(np.random.default_rng(0).integers(0, 255, (3, 61, 41, 3), np.uint8))
    lossless = {"codec": "libx264rgb", "options": {"crf": "0"}, "pix_fmt": "rgb24"}

    def clip(name, frames):
        return open_clip(encode(tmp_path / f"{name}.mp4", [np.ascontiguousarray(f) for f in frames], **lossless))

    source = clip("source", pictures)
    evened = [np.pad(p, ((0, 1), (0, 1), (0, 0)), "edge") for p in pictures]
    assert np.array_equal(list(frames_like(clip("evened", evened), source)(range(3))), pictures)
    doubled = clip("doubled", [picture.repeat(2, 0).repeat(2, 1) for picture in pictures])
    assert np.array_equal(list(frames_like(doubled, source)(range(3))), pictures)
    for wrong in (pictures[:2], [picture[:30] for picture in pictures]):
        with pytest.raises(UserError, match="its source is 3 of 41x61"):
            frames_like(clip("wrong", wrong), source)


def test_look_with_a_layer_missing_is_refused(look_weights, tmp_path):
    weights = {key: value for key, value in load_file(look_weights).items() if ".layer.11.mlp" not in key}
    save_file(weights, tmp_path / "part.safetensors")
    save_file({"embeddings.cls_token": torch.zeros(1)}, tmp_path / "other.safetensors")
    (tmp_path / "text.safetensors").write_text("no model")
    for name in ("part", "other", "text"):
        with pytest.raises(UserError, match=f"{name}.safetensors is not the whole"):
            Look(tmp_path / f"{name}.safetensors")


def _options(scene):
    return "--region=pose", f"--poses={scene.folder / 'source.poses.json'}"


def test_command_checks_another_methods_result(scene, tmp_path):
    job = "report", scene.folder / "source.mp4", scene.saved(scene.blot), *_options(scene), "--look=none"
    printed = succeeds(*job, "-o", tmp_path / "report.json")
    assert [(found["check"], found["frames"], found["seconds"]) for found in printed["findings"]] == [
        ("outside", [4, 6], [0.5, 0.875])
    ]
    assert (printed["redo"], printed["checks"]["seam"]["worst"]) == ([], None)
    stored = json.loads((tmp_path / "report.json").read_text())
    assert max(stored.pop("curves")["outside"]) == printed["checks"]["outside"]["worst"]
    assert stored == printed
    succeeds(*job, "-o", tmp_path / "report.PNG")
    assert Image.open(tmp_path / "report.PNG").width == 1280


def test_command_finds_a_garment_that_is_wrong_throughout_only_against_a_still(scene, tmp_path):
    result = scene.saved(lambda frame: scene.darkened(frame, 20))
    job = "report", scene.folder / "source.mp4", result, *_options(scene), "--look=none", "-o", tmp_path / "r.json"
    assert succeeds(*job)["findings"] == []
    Image.fromarray(scene.true(14)).save(tmp_path / "still.png")
    assert succeeds(*job, "--still", 14, tmp_path / "still.png")["checks"]["colour"]["frames_over"] == COUNT


def test_try_on_writes_a_report_with_its_windows_and_a_catalogue_one_for_each(scene, look_weights, tmp_path, sampled):
    (clip := tmp_path / "<b>&.mp4").write_bytes((scene.folder / "source.mp4").read_bytes())
    job = "try-on", clip, scene.folder / "source.png", *_options(scene), "--models=tiny"
    code, printed, said = boomvvt(*job, "-o", tmp_path / "result.mp4", "--report", tmp_path / "report.json")
    assert (code, printed) == (0, f"{tmp_path / 'result.mp4'}\n"), said
    checks = json.loads((tmp_path / "report.json").read_text())["checks"]
    assert checks["seam"]["frames_measured"] == sum(stage.startswith("Window") for stage in sampled) - 1 > 0
    assert 0 < checks["face"]["median"] < FACE.limit
    assert checks["look"]["frames_measured"] > COUNT / 2

    (tmp_path / "results").mkdir()
    catalogue = *job, "-o", tmp_path / "results"
    assert succeeds(*catalogue, "--report", tmp_path / "reports", "--look=none")["made"]
    page = (tmp_path / "reports" / "source.html").read_text()
    assert "&lt;b&gt;&amp;.mp4" in page
    assert "<b>" not in page
    assert succeeds(*catalogue)["present"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--report", "report.txt"], "ends in one of: .html, .png, .json"),
        (["--report", "absent/report.html"], "its folder is missing"),
        (["--report", "source.png"], "is one of the inputs"),
        (["--report", "source.poses.json"], "is one of the inputs"),
        (["--report", "report.html", "--look", "source.png"], "is not the whole of facebook/dinov2-small"),
        (["--report", "report.html", "--look", "absent"], "absent"),
    ],
)
def test_bad_report_is_refused_before_sampling(scene, sampled, monkeypatch, options, said):
    monkeypatch.chdir(scene.folder)
    job = "try-on", "source.mp4", "source.png", *_options(scene), "--models=tiny", "-o", "made.mp4"
    assert said in refusal(*job, *options)
    assert not sampled
