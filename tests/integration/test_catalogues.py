"""`try-on` with a folder of garments."""

import json
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.cache.disk import CAP_VARIABLE, entries_in
from boomvvt_core.catalogue.inputs import Inputs
from boomvvt_core.cli.arguments import build_parser
from boomvvt_core.cli.try_on import catalogue_of
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames, write_like
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.wardrobe import Top
from boomvvt_core.miniature.world import UNSEEN, Part, numbered, product_photo
from boomvvt_core.models.qwen_edit.editor import TinyQwenEdit
from boomvvt_core.models.wan_animate.backbone import TinyWanAnimate
from boomvvt_core.pipeline import result
from boomvvt_core.pipeline.try_on import TryOnPipeline
from support.command import boomvvt, on_two_processes, refusal, succeeds

TAKE = numbered(UNSEEN, 0, post_share=0)[0]
TAKE = replace(TAKE, scene=replace(TAKE.scene, frames=5, turn=0, heading=0))
TOPS = {hue: Top.named([hue, "cream", "bib", "elbow", "hip"]) for hue in ("red", "green", "blue")}


@pytest.fixture
def shop(tmp_path):
    """The command without its -o, and a way to put a photo in its folder."""
    files = save_take(TAKE, TAKE.worn, tmp_path / "take")

    def stock(name, hue, back=False):
        (path := tmp_path / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(product_photo(TOPS[hue], back)).save(path)
        return path

    return ["try-on", files.clip, tmp_path / "shop", "--poses", files.poses, "--models=tiny", "--region=pose"], stock


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()

    def count(owner, name, label):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: (counts.update([label]), method(*given))[1])

    count(TryOnPipeline, "choose_keyframes", "keyframes")
    count(TinyQwenEdit, "load_base", "load_image_models")
    count(TinyWanAnimate, "load_base", "load_video_models")
    for tiny in (TinyQwenEdit, TinyWanAnimate):  # loaded and freed as the large ones are
        monkeypatch.delattr(tiny, "release")
    monkeypatch.setattr(TinyQwenEdit, "check", lambda *_: None)
    monkeypatch.setattr(TinyWanAnimate, "check", lambda *_: None)
    return counts


def hue_of(video):
    colour = np.median(open_clip(str(video)).frame(2)[TAKE.parts(2, TOPS["red"]) == Part.CLOTH], axis=0)
    return list(TOPS)[colour.argmax()]


def test_each_photo_gets_its_video_and_a_rerun_does_only_what_is_missing(shop, calls, sampled, tmp_path):
    job, stock = shop
    out = tmp_path / "new" / "out"
    (
        stock("linen shirt v1.2.jpg", "red"),
        stock("冬/[sale] $(coat).PNG", "green"),
        stock("冬/[sale] $(coat).back.jpg", "green", True),
    )
    (tmp_path / "shop" / "cut short.jpg").write_bytes(b"\xff\xd8\xff")
    (tmp_path / "shop" / "prices.csv").touch()
    Image.new("RGBA", (8, 8)).save(tmp_path / "shop" / "empty.png")
    videos = [out / "linen shirt v1.2.mp4", out / "冬" / "[sale] $(coat).mp4"]
    code, printed, said = boomvvt(*job, "-o", out)
    result = json.loads(printed)
    assert (code, result["made"], result["present"]) == (0, list(map(str, videos)), [])
    assert ["as a photo" in why or "transparent" in why for why in result["skipped"].values()] == [True, True]
    assert "cut short.jpg: Cannot read" in said
    assert [hue_of(video) for video in videos] == ["red", "green"]
    assert list(calls.values()) == [1, 1, 1]

    calls.clear(), sampled.clear()
    assert succeeds(*job, "-o", out) == result | {"made": [], "present": result["made"]}
    assert not calls

    videos[1].unlink()
    assert succeeds(*job, "-o", out)["made"] == [str(videos[1])]
    assert not sampled
    stock("linen shirt v1.2.jpg", "blue")
    assert succeeds(*job, "-o", out)["made"] == [str(videos[0])]
    assert hue_of(videos[0]) == "blue"


def test_names_that_clash_other_outputs_and_files_that_are_not_ours(shop, tmp_path):
    job, stock = shop
    out = tmp_path / "out"
    stock("a.jpg", "red"), stock("A.png", "blue"), stock("mine.png", "green"), stock("lost.back.png", "red", True)
    out.mkdir()
    shutil.copy(job[1], out / "mine.mp4")
    result = succeeds(
        *job, "-o", out, "--steps=1", "--matte", tmp_path / "mattes", "--layer", tmp_path / "shop" / "layers"
    )
    assert sorted(path.name for path in (tmp_path / "mattes").iterdir()) == ["A.png.mp4", "a.jpg.mp4"]
    assert len(list((tmp_path / "shop" / "layers" / "a.jpg").iterdir())) == 5
    assert (out / "mine.mp4").read_bytes() == job[1].read_bytes()
    orphan, foreign = result["skipped"].values()
    assert "no photo of that front" in orphan
    assert "is not this catalogue's result" in foreign

    assert len(succeeds(*job, "-o", out, "--steps=1", "--layer", tmp_path / "shop" / "layers")["present"]) == 2
    shutil.rmtree(tmp_path / "shop" / "layers")
    assert len(succeeds(*job, "-o", out, "--steps=2")["made"]) == 2
    before = (out / "a.jpg.mp4").read_bytes()
    write_frames([255 - TAKE.picture(frame) for frame in range(5)], 8, job[1])
    assert "No photo gave a result" in refusal(*job, "-o", out, "--steps=2")
    assert (out / "a.jpg.mp4").read_bytes() == before


def test_one_garments_second_take_outlasts_a_rerun(shop, tmp_path):
    job, stock = shop
    out = tmp_path / "out"
    photo = stock("a.png", "red")
    succeeds(*job, "-o", out)
    first = (out / "a.mp4").read_bytes()
    assert succeeds(*job[:2], photo, *job[3:], "-o", out, "--redo=1:9")["made"] == [str(out / "a.mp4")]
    assert succeeds(*job, "-o", out)["made"] == []
    assert (out / "a.mp4").read_bytes() != first


def test_a_finished_garments_windows_are_let_go_at_once(shop, tmp_path, renders, monkeypatch):
    job, stock = shop
    monkeypatch.setenv(CAP_VARIABLE, "0")
    stock("a.png", "red"), stock("b.png", "blue")
    write = result.write_video
    still_there = []

    def noting(*given):
        still_there.extend(render.windows[0].file.exists() for render in renders)
        write(*given)

    monkeypatch.setattr(result, "write_video", noting)
    assert len(succeeds(*job, "-o", tmp_path / "out", "--steps=1")["made"]) == 2
    assert still_there == [False]
    assert not entries_in(renders[0].cache.folder)


def test_label_format_1_is_recognised(tmp_path):
    """The keys are stored in users' videos, so they must not change."""
    (tmp_path / "shop").mkdir()
    (tmp_path / "clip").write_text("a clip")
    (tmp_path / "shop" / "a.png").write_text("a photo")
    job = ["try-on", str(tmp_path / "clip"), str(tmp_path / "shop"), "--seed=3", "--allow-cpu", "--no-autotune"]
    options = build_parser().parse_args([*job, "-o", str(tmp_path)])
    write_frames([TAKE.picture(0)], 8, tmp_path / "source.mp4")
    source = open_clip(str(tmp_path / "source.mp4"))
    clip = "7d02077cacd5c570672340c1d7cf62f44264043b"
    job = "88d56f318ac9e0d76ccde5b89d11ad74fc38c79c"
    write_like(source, source.frames(), tmp_path / "a.mp4", comment=f"boomvvt 1 {clip} {job}")
    assert catalogue_of(options, Inputs()).present == [tmp_path / "a.mp4"]


def test_what_a_catalogue_cannot_take(shop, tmp_path):
    job, stock = shop
    (tmp_path / "shop").mkdir()
    assert "holds no .jpg" in refusal(*job, "-o", tmp_path / "out")
    photo = stock("a.png", "red")
    assert "outputs are folders" in refusal(*job, "-o", tmp_path / "a.mp4")
    assert "for one garment" in refusal(*job, "-o", tmp_path / "out", "--back", photo)
    assert "no window 2" in refusal(*job, "-o", tmp_path / "out", "--redo=2:1")


def test_two_processes_share_the_garments_and_one_analysis(shop, tmp_path):
    job, stock = shop
    for hue in TOPS:
        stock(f"{hue}.png", hue)
    result, said = on_two_processes(*job, "-o", tmp_path / "out")
    assert "Process 1 of 2 takes 2 of 3" in said
    assert "Process 2 of 2 takes 1 of 3" in said
    assert said.count("Reading the clip") == said.count("Outlining the garment") == 1
    assert [hue_of(video) for video in result["made"]] == sorted(TOPS)
