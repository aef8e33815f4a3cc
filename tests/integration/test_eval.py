"""`boomvvt eval`: what it takes, what it refuses, what it writes, and the judge."""

import io
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.rule_judge import Handler, judging
from support.clips import encode
from support.command import boomvvt, refusal, succeeds
from support.results import frames_of, save, save_cases


def evaluation(folder):
    return {score["name"]: score for score in json.loads((folder / "evaluation.json").read_text())["scores"]}


def test_runs_without_comfyui_and_gives_the_protocol_with_every_number(tmp_path):
    results, truth = save_cases(tmp_path, ["a.mp4", "tops/b"])
    script = "import sys, boomvvt_core.cli.main as m; m.main(); assert not {'comfy', 'folder_paths'} & set(sys.modules)"
    command = [sys.executable, "-c", script, "eval", "--results", results, "--truth", truth, "--metrics", "ssim"]
    no_comfyui = os.environ | {"COMFYUI_PATH": str(tmp_path / "absent")}
    ended = subprocess.run([*command, "-o", tmp_path / "new" / "out"], capture_output=True, text=True, env=no_comfyui)
    assert ended.returncode == 0, ended.stderr
    printed = json.loads(ended.stdout)
    stored = evaluation(tmp_path / "new" / "out")["ssim"]
    assert list(stored["by_case"]) == ["a", "tops/b"]
    assert 0.5 < printed["ssim"] == stored["value"] < 1
    assert "8 frames of 2 videos" in printed["protocol"]["ssim"]
    assert printed["protocol"]["ssim"] in ended.stderr


def test_page_is_one_file_and_a_name_stays_text(tmp_path):
    results, truth = save_cases(tmp_path, ['<img src=x> "q" &.mp4'])
    succeeds("eval", "--results", results, "--truth", truth, "--sources", truth, "--metrics=ssim", "-o", tmp_path)
    page = (tmp_path / "evaluation.html").read_text()
    assert "<h2>&lt;img src=x&gt; &quot;q&quot; &amp;</h2>" in page
    assert page.count("<img") == len(re.findall(r' src="data:image/jpeg;base64,', page)) == 3 * 3
    assert str(tmp_path) not in page + (tmp_path / "evaluation.json").read_text()


def test_manifest_and_folders_agree_whatever_else_lies_in_them(tmp_path):
    results, truth = save_cases(tmp_path, ["a.mp4", "b.v2"])
    Image.new("RGB", (8, 8)).save(results / "thumbnail.jpg")
    (results / "._a.mp4").write_text("macOS")
    (truth / "a.mp4").rename(truth / "a.MOV")
    lines = [
        {"id": "a", "result": "results/a.mp4", "truth": "sources\\a.MOV"},
        {"id": "b.v2", "result": "results/b.v2", "truth": str(truth / "b.v2")},
    ]
    (tmp_path / "cases.jsonl").write_text("\r\n".join(map(json.dumps, lines)), "utf-8-sig")
    common = "eval", "--metrics=SSIM", "-o", tmp_path / "out"
    listed = succeeds(*common, "--manifest", tmp_path / "cases.jsonl")
    assert listed == succeeds(*common, "--results", results, "--truth", truth)
    in_the_way = (tmp_path / "cases.jsonl").rename(tmp_path / "evaluation.json")
    assert "is one of the inputs" in refusal("eval", "--manifest", in_the_way, "-o", tmp_path)


def test_unequal_sets_lengths_and_sizes_are_named(tmp_path):
    results, truth = save_cases(tmp_path, ["a", "b"])
    job = "eval", "--results", results, "--truth", truth, "--metrics=ssim", "-o", tmp_path / "out"
    save(frames_of(2, 5), results / "c")
    save(frames_of(2, 4), truth / "d")
    assert f"Only in {results}: c. Only in {truth}: d." in refusal(*job)

    (truth / "d").rename(truth / "c")
    assert "c (5 against 4)" in refusal(*job)
    assert "12 frames of 3 videos, 1 of them trimmed" in succeeds(*job, "--trim")["protocol"]["ssim"]

    save(frames_of(3), truth / "e")
    save([frame.repeat(2, 0).repeat(2, 1) for frame in frames_of(3)], results / "e")
    assert "e (288x384 against 144x192)" in refusal(*job, "--trim")
    assert "resized to 144x192" in succeeds(*job, "--trim", "--size=144x192")["protocol"]["ssim"]
    assert evaluation(tmp_path / "out")["ssim"]["by_case"]["e"] == pytest.approx(1, abs=1e-4)

    save(frames_of(0), results / "a.mp4")
    assert "have the same name" in refusal(*job)


def test_untagged_hd_video_is_read_as_it_was_written_or_as_this_pack_read_it(tmp_path):
    red = [np.full((720, 720, 3), (200, 30, 30), np.uint8)]
    untagged = encode(tmp_path / "untagged.mp4", red)
    common = ("eval", "--metrics=ssim", "-o", tmp_path)
    assert succeeds(*common, "--results", untagged, "--truth", save(red, tmp_path / "frames"))["ssim"] > 0.995
    ours = save(list(open_clip(untagged).frames()), tmp_path / "ours.mp4")
    assert succeeds(*common, "--results", ours, "--truth", untagged)["ssim"] > 0.995


def test_pictures_that_are_not_one_videos_frames_are_refused(tmp_path):
    frames = save(frames_of(0), tmp_path / "frames")
    job = ("eval", "--metrics=ssim", "-o", tmp_path / "out")
    Image.new("RGB", (144, 192)).save(frames / "garment.png")
    assert "garment.png are not numbered frames" in refusal(*job, "--results", frames, "--truth", frames)
    (gifs := tmp_path / "gifs").mkdir()
    first, *rest = map(Image.fromarray, frames_of(0))
    first.save(gifs / "001.gif", save_all=True, append_images=rest)
    assert "001.gif is an animation" in refusal(*job, "--results", gifs, "--truth", gifs)


def test_odd_size_that_the_encoder_evened_is_the_same_size(tmp_path):
    frames = [frame[:-1, :-1] for frame in frames_of(0)]
    job = "--results", save(frames, tmp_path / "a.mp4"), "--truth", save(frames, tmp_path / "truth"), "-o", tmp_path
    assert succeeds("eval", *job, "--metrics=ssim")["ssim"] > 0.95


@pytest.mark.parametrize(
    ("count", "options", "said"),
    [
        (9, ["--sources=sources", "--metrics=vfid"], "too few frames for vfid_i3d's clips of 10: a (9)"),
        (16, ["--sources=sources", "--metrics=fvd"], "too few samples for fvd: 1 clip"),
        (2, ["--sources=sources", "--metrics=ssim"], "ssim needs the truth of each result. Give --truth"),
        (2, ["--truth=sources", "--metrics=ssim", "--size=8x8"], "too small for ssim: a (8x8)"),
        (2, ["--metrics=fvd"], "Give --truth or --sources"),
        (2, [], "nothing to compare"),
        (2, ["--truth=absent"], "There is no folder absent"),
        (2, ["--sources=sources", "--metrics=gc"], "The judge needs a server"),
        (2, ["--sources=sources", "--garments=results"], "results has no photo for: a"),
    ],
)
def test_what_cannot_be_scored_is_refused_and_nothing_is_written(tmp_path, monkeypatch, count, options, said):
    save_cases(tmp_path, ["a"], count)
    monkeypatch.chdir(tmp_path)
    assert said in refusal("eval", "--results=results", "-o", "out", *options)
    assert not (tmp_path / "out").exists()


def grades(abc, gc=3, ovq=2):
    scores = {"abc": abc, "gc": gc, "ovq": ovq}
    return json.dumps({name: {"reason": f"<i>{name}</i> seen", "score": score} for name, score in scores.items()})


@contextmanager
def judge(tmp_path, replies):
    """Yields a job and its requests. The garments have the shades 0, 100 and 200, by which `replies` answers."""
    results, sources = save_cases(tmp_path, ["a", "b", "c"], count=12)
    (garments := tmp_path / "garments").mkdir()
    for number, name in enumerate("abc"):
        Image.new("RGB", (40, 40), (100 * number,) * 3).save(garments / f"{name}.png")
    requests = []

    class Scripted(Handler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.temperature = json.loads(body)["temperature"]
            self.rfile = io.BytesIO(body)
            super().do_POST()

        def respond(self, question, pictures):
            if not pictures:
                return self.say("OK")
            requests.append((self.temperature, question, pictures))
            reply = replies[round(pictures[0].mean() / 100)]
            self.say(reply) if isinstance(reply, str) else self.send(reply, "{}", **{"retry-after-ms": "1"})

    folders = "--results", results, "--sources", sources, "--garments", garments, "-o", tmp_path / "out"
    with judging(Scripted) as address:
        yield ("eval", *folders, "--metrics=judge", "--vlm-url", address, "--vlm-model=some-model"), requests


def test_judge_sees_garment_source_and_result_and_its_scores_are_model_labelled(tmp_path):
    with judge(tmp_path, [grades(5), grades(4), grades(0)]) as (job, requests):
        printed = succeeds(*job)
    assert (printed["abc"], printed["gc"], printed["ovq"]) == (3, 3, 2)
    assert all("model-labelled by some-model" in protocol for protocol in printed["protocol"].values())
    stored = evaluation(tmp_path / "out")["gc"]
    assert (stored["labelled_by"], stored["reasons"]["b"]) == ("model-labelled by some-model", "<i>gc</i> seen")
    assert "&lt;i&gt;gc&lt;/i&gt; seen" in (tmp_path / "out" / "evaluation.html").read_text()

    _, *moments, run = (picture[..., ::-1].astype(int) for picture in requests[0][2])
    source = frames_of(0, 12, dressed=False)
    result = frames_of(0, 12)
    assert len(moments) == 8
    assert np.abs(moments[-1] - np.hstack([source[-1], result[-1]])).mean() < 2
    assert np.abs(run - np.vstack([np.hstack(source[4:8]), np.hstack(result[4:8])])).mean() < 2


@pytest.mark.parametrize(
    "bad", ["Lovely!", grades(6), grades(4.5), grades("4"), '{"abc": {"score": 4}}', 400, 401, 500]
)
def test_failed_call_is_missing_never_zero_and_only_it_is_asked_again(tmp_path, bad):
    replies = [grades(5), bad, grades(4)]
    with judge(tmp_path, replies) as (job, requests):
        printed = succeeds(*job)
        assert printed["abc"] == 4.5
        assert printed["protocol"]["abc"].endswith("the mean of 2 of 3 videos. Missing: b")
        assert evaluation(tmp_path / "out")["abc"]["by_case"] == {"a": 5, "b": None, "c": 4}
        assert {temperature for temperature, _, _ in requests} == {0}
        if isinstance(bad, str):
            assert "could not be used" in requests[2][1]

        replies[1] = grades(0)
        requests.clear()
        assert (succeeds(*job)["abc"], len(requests)) == (3, 1)
        assert (succeeds(*job, "--vlm-model=another")["abc"], len(requests)) == (3, 4)


def test_judge_that_never_answers_gives_no_score(tmp_path):
    with judge(tmp_path, [400] * 3) as (job, _):
        code, printed, said = boomvvt(*job)
    assert (code, json.loads(printed)["ovq"]) == (0, None)
    assert "ovq missing" in said


def test_nothing_is_sent_unless_a_server_is_named_and_the_judge_is_wanted(tmp_path, monkeypatch):
    with judge(tmp_path, [grades(5)] * 3) as (job, requests):
        *unnamed, _, address, model = job
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        assert "The judge needs a server" in refusal(*unnamed, model)
        assert list(succeeds(*job, "--metrics=ssim", "--truth", tmp_path / "sources")) == ["ssim", "protocol"]
    assert not requests
