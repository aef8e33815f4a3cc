"""No output replaces a file that the pack did not write, unless it is told to."""

import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from boomvvt_core.errors import UserError
from boomvvt_core.media.layer_folder import write_layer_folder
from boomvvt_core.media.marks import Mark, read_mark
from boomvvt_core.media.page import write_page
from boomvvt_core.miniature.mannequin import LONG_SKIRT, SHORTS, VEST, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.training.recipe import read_recipe
from support.command import boomvvt, refusal, succeeds
from support.results import save_cases
from support.served import RELEASED
from support.sets import save_clips, write_recipe

CLEAR = np.zeros((8, 8, 4), np.uint8)


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    files = save_scene(Scene(frames=2), [SHORTS, VEST], LONG_SKIRT, tmp_path / "in")
    quick = "--models=tiny", "--region=pose", "--steps=1", "--look=none"
    return "try-on", files.clip, files.garment, "--poses", files.poses, *quick, "-o", "result.mp4"


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("-o", "mine.mp4"),
        ("--matte", "mine.mp4"),
        ("--side-by-side", "mine.mp4"),
        ("--report", "mine.html"),
        ("--report", "mine.json"),
        ("--report", "mine.png"),
    ],
)
def test_a_users_file_is_refused_before_any_sampling(job, tmp_path, sampled, option, name):
    shutil.copy(job[1], name)
    assert "--overwrite" in refusal(*job, option, name)
    assert (tmp_path / name).read_bytes() == job[1].read_bytes()
    assert not sampled


def test_the_report_and_the_demo_spare_it_too(job, tmp_path):
    (tmp_path / "mine.json").write_text("[1, 2]")
    assert "--overwrite" in refusal("report", job[1], job[1], "-o", "mine.json")
    shutil.copy(job[1], "demo.mp4")
    assert "--overwrite" in refusal("demo")


def test_overwrite_replaces_it_and_a_second_take_replaces_the_first(job, tmp_path):
    extras = "--matte=matte.mp4", "--side-by-side=pair.mp4", "--layer=layer", "--report=report.json"
    shutil.copy(job[1], "result.mp4")
    assert boomvvt(*job, *extras, "--overwrite")[0] == 0
    first = (tmp_path / "result.mp4").read_bytes()
    assert boomvvt(*job, *extras, "--redo=1:5")[0] == 0
    assert job[1].read_bytes() != first != (tmp_path / "result.mp4").read_bytes()

    with av.open("result.mp4") as source, av.open("edited.mp4", "w") as output:
        output.metadata.update(source.metadata)
        stream = output.add_stream_from_template(source.streams.video[0])
        packet = next(source.demux())
        packet.stream = stream
        output.mux(packet)
    assert "--overwrite" in refusal(*job, "-o", "edited.mp4")


def test_a_label_is_read_back_as_it_was_written(tmp_path):
    label = '{"a": "<b> & 冬"}'
    write_page(tmp_path / "a.html", "A page", [], label)
    write_layer_folder([CLEAR], tmp_path / "layer", label)
    assert read_mark(tmp_path / "a.html") == read_mark(tmp_path / "layer" / "layer_000000.png") == Mark(True, label)


def test_a_report_and_an_evaluation_in_json_are_known_by_their_fields():
    stored = RELEASED / "0.5.0" / "catalogue"
    assert [read_mark(stored / f"{name}.json").is_own for name in ("report", "evaluation", "clip.poses")] == [1, 1, 0]


@pytest.mark.parametrize("name", ["evaluation.json", "evaluation.html"])
def test_an_evaluation_replaces_its_own_files_only(tmp_path, name):
    results, sources = save_cases(tmp_path, ["a.mp4"])
    job = "eval", "--results", results, "--truth", sources, "--metrics=ssim", "-o", tmp_path
    (tmp_path / name).write_text("[]")
    assert "--overwrite" in refusal(*job)
    assert (tmp_path / name).read_text() == "[]"
    assert succeeds(*job, "--overwrite") == succeeds(*job)


def test_a_step_of_a_set_spares_a_manifest_and_a_page_of_the_users(tmp_path):
    (tmp_path / "set").mkdir()
    for name in ("clips.jsonl", "review.html"):
        (tmp_path / "set" / name).write_text("mine")
    clips = save_clips(tmp_path / "clips", 1)
    assert "did not write it" in refusal("data", "clips", tmp_path / "set", clips, "--region=pose")
    assert "did not write it" in refusal("data", "group", tmp_path / "set", "--vlm-url=unused", "--vlm-model=unused")
    assert [path.read_text() for path in (tmp_path / "set").iterdir()] == ["mine"] * 2


def test_a_new_training_run_spares_a_snapshot_that_is_there(tmp_path):
    examples = RELEASED / "0.5.0" / "training" / "set" / "try-on.jsonl"
    recipe = write_recipe(tmp_path / "run.toml", examples, {"try-on": {"rank": 1}}, steps=1, snapshot_every=1)
    snapshot = read_recipe(recipe).output / "snapshots" / "try-on-000001.safetensors"
    snapshot.parent.mkdir(parents=True)
    snapshot.write_text("mine")
    assert "would be overwritten" in refusal("train", recipe)


def test_a_layer_replaces_its_own_frames_and_a_file_managers_litter_only(tmp_path):
    layer = tmp_path / "layer"
    write_layer_folder([CLEAR] * 3, layer)
    for name in (".DS_Store", "._layer_000000.png", "Thumbs.db"):
        (layer / name).write_text("litter")
    write_layer_folder([CLEAR], layer)
    assert [file.name for file in layer.iterdir()] == ["layer_000000.png"]

    Image.fromarray(CLEAR).save(layer / "layer_000001.png")
    with pytest.raises(UserError, match="--overwrite"):
        write_layer_folder([CLEAR], layer)
    write_layer_folder([CLEAR], layer, overwrite=True)
    (layer / ".notes").write_text("mine")
    with pytest.raises(UserError, match="something other"):
        write_layer_folder([CLEAR], layer, overwrite=True)


def test_what_a_killed_job_left_is_removed_by_the_next(tmp_path):
    killed = (
        "import os, pathlib, sys; from boomvvt_core.media.layer_folder import write_layer_folder;"
        "write_layer_folder(map(os._exit, [9]), pathlib.Path(sys.argv[1]))"
    )
    assert subprocess.run([sys.executable, "-c", killed, tmp_path / "layer"]).returncode == 9
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    write_layer_folder([CLEAR], tmp_path / "layer")
    assert list(tmp_path.iterdir()) == [tmp_path / "layer"]
