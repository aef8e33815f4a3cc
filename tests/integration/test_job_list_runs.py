"""`jobs`: many clips and many garments, resumed and shared as a catalogue is."""

import gc
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from boomvvt_core import TryOnConfig, TryOnPipeline, run_job_list
from boomvvt_core.cli.terminal import Bars
from boomvvt_core.host import startup
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.wardrobe import Top
from boomvvt_core.miniature.world import UNSEEN, Part, numbered, product_photo
from support.command import boomvvt, on_two_processes, refusal, succeeds
from support.masters import described

TAKES = [numbered(UNSEEN, number, post_share=0)[0] for number in (0, 1)]
TAKES = [replace(take, scene=replace(take.scene, frames=5, turn=0, heading=0)) for take in TAKES]
TOPS = {hue: Top.named([hue, "cream", "bib", "elbow", "hip"]) for hue in ("red", "green", "blue")}
JOB = "jobs", "jobs.csv", "--models=tiny", "--region=pose", "-o", "out"
EXTRAS = "--matte=mattes", "--layer=layers", "--report=reports", "--look=none"
LIST = """clip,garment,poses,description,output,redo,person
0.mp4,red.png,0.poses.json,,,,
1.mp4,green.png,1.poses.json,<script>{garment} {0} %s $(x),a & b.mov,,
0.mp4,blue.png,0.poses.json,,,,
"""
VIDEOS = [Path("out", name) for name in ("0/red.mp4", "a & b.mov", "0/blue.mp4")]


@pytest.fixture(autouse=True)
def shoot(tmp_path, monkeypatch):
    (tmp_path / "shoot").mkdir()
    monkeypatch.chdir(tmp_path / "shoot")
    for number, take in enumerate(TAKES):
        files = save_take(take, take.worn, Path(f"{number}"))
        files.poses.rename(f"{number}.poses.json")
    for hue, top in TOPS.items():
        Image.fromarray(product_photo(top)).save(f"{hue}.png")
    Path("jobs.csv").write_text(LIST)


def hues():
    cloth = [TAKES[number].parts(2, TOPS["red"]) == Part.CLOTH for number in (0, 1, 0)]
    colours = [
        np.median(open_clip(str(video)).frame(2)[mask], axis=0) for video, mask in zip(VIDEOS, cloth, strict=True)
    ]
    return [list(TOPS)[colour.argmax()] for colour in colours]


def written():
    folders = "out", "mattes", "layers", "reports"
    return {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file()}


def test_each_row_gets_its_video_and_a_rerun_makes_only_what_changed(sampled):
    code, printed, said = boomvvt(*JOB)
    assert (code, json.loads(printed)["made"]) == (0, list(map(str, VIDEOS)))
    assert hues() == list(TOPS)
    assert described(VIDEOS[1])["codec"][0] == "prores"
    assert said.count("Analysing") == 2
    stages = [stage.split()[0] for stage in sampled]
    assert stages == sorted(stages)
    assert "a &amp; b" in Path("out/catalogue.html").read_text()

    sampled.clear()
    Path("jobs.csv").write_text(LIST.replace(",", ";"))
    assert succeeds(*JOB)["made"] == []
    Path("jobs.csv").write_text(LIST.replace("a & b.mov,", "a & b.mov,1:7"))
    assert succeeds(*JOB)["made"] == [str(VIDEOS[1])]
    assert succeeds(*JOB)["made"] == []
    assert len(sampled) == 1

    succeeds("try-on", "0.mp4", "red.png", "--poses=0.poses.json", *JOB[2:4], "-o", "out/0", "--redo=1:9")
    redone = VIDEOS[0].read_bytes()
    assert len(succeeds(*JOB, "--matte=mattes")["made"]) == 3
    assert VIDEOS[0].read_bytes() == redone


def test_a_program_runs_a_list_that_the_command_then_finds_done_and_clears_its_cache():
    pipeline = TryOnPipeline.from_preset("tiny")
    config = TryOnConfig(region="pose", steps=1, category="outer", autotune=False)
    assert run_job_list(pipeline, "jobs.csv", "out", config, matte="mattes").made == VIDEOS
    assert succeeds(*JOB, "--steps=1", "--category=outer", "--matte=mattes")["made"] == []
    assert [clip.name for clip in pipeline.cached_clips()] == ["0.mp4", "1.mp4"]
    gc.collect()
    pipeline.clear_cache("0.mp4")
    assert [clip.name for clip in pipeline.cached_clips()] == ["1.mp4"]


def test_one_bad_row_stops_all_before_any_work(sampled):
    Path("out/0").mkdir(parents=True)
    shutil.copy("0.mp4", VIDEOS[2])
    assert "jobs.csv, row 4: out" in refusal(*JOB)
    assert VIDEOS[2].read_bytes() == Path("0.mp4").read_bytes()
    Path("jobs.csv").write_text(LIST + "1.mp4,red.png,0.mp4\n1.mp4,red.png,,,0\n")
    said = refusal(*JOB[:-1], ".", "--overwrite")
    assert "row 5: 0.mp4 is not a keypoint file" in said
    assert "row 6: 0.mp4 is one of the list's inputs" in said
    assert not sampled


def test_a_row_whose_person_is_not_there_is_skipped_before_any_sampling():
    Path("jobs.csv").write_text(LIST.replace("a & b.mov,,", "a & b.mov,,2"))
    code, printed, said = boomvvt(*JOB, "--steps=1")
    assert (code, list(json.loads(printed)["skipped"])) == (0, ["row 3"])
    assert said.index("Skipped row 3: There is no person 2") < said.index("Dressing")


def test_a_kill_at_any_stage_and_a_rerun_give_the_same_files(tmp_path, monkeypatch):
    """A kill leaves the disk as it is at that instant. So it is copied during one run, and each copy is resumed."""
    monkeypatch.setattr(startup, "cache_folder", lambda: Path("cache").absolute())
    Path("jobs.csv").write_text("".join(LIST.splitlines(keepends=True)[:3]))
    job = *JOB, *EXTRAS, "--steps=1", "--image-steps=1", "--no-check-stills"
    killed = {}

    def kill(when):
        if when not in killed:
            killed[when] = shutil.copytree(".", tmp_path / f"killed {len(killed)}")

    def before_renaming(partial, path, rename=Path.replace):
        kill(path.parent.name if path.suffix == ".zip" else path)
        return rename(partial, path)

    with monkeypatch.context() as watched:
        watched.setattr(Bars, "__call__", lambda _, stage, done, total: done and kill(stage.split()[0]))
        watched.setattr(Path, "replace", before_renaming)
        succeeds(*job)
    unbroken = written()
    assert {"Dressing", "Window", "Compositing", *VIDEOS[:2], Path("out/catalogue.html")} < killed.keys()
    for when, folder in killed.items():
        monkeypatch.chdir(folder)
        succeeds(*job)
        assert written() == unbroken, when


def test_two_processes_share_the_analyses_and_the_rows():
    result, said = on_two_processes(*JOB)
    assert "Process 1 of 2 takes 2 of 3" in said
    assert said.count("Analysing") == said.count("Outlining the garment") == 2
    assert (result["made"], hues()) == (list(map(str, VIDEOS)), list(TOPS))
