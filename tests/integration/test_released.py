"""What 0.5.0 stored still opens, and still counts as done."""

import json
import shutil
from pathlib import Path

import pytest

from boomvvt_core.host.lora_keys import read_lora
from boomvvt_core.models.wan_animate.layout import STAGE_1
from boomvvt_core.models.wan_animate.video_loras import VideoLoras
from boomvvt_core.training.recipe import read_recipe
from support.command import boomvvt, succeeds
from support.served import RELEASED
from support.sets import write_recipe


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / "0.5.0", tmp_path / "0.5.0"))
    return Path.cwd()


def test_a_catalogues_result_is_still_present(stored, monkeypatch):
    monkeypatch.chdir(stored / "catalogue")
    job = "try-on clip.mp4 shop -o results --poses clip.poses.json --region=pose --models=tiny --category=outer"
    job += " --frames=0,4 --steps=2 --megapixels=0.4 --whole-frame --route=guided --method=paper"
    job += " --over outer coat.png --description=wool"
    assert succeeds(*job.split(), "--seed=3") == {"made": [], "present": [str(Path("results/top.mp4"))], "skipped": {}}
    assert succeeds(*job.split(), "--seed=4")["made"]


def test_the_report_and_the_evaluation_keep_their_form_and_figures(stored, monkeypatch):
    monkeypatch.chdir(stored / "catalogue")
    options = "--poses clip.poses.json --region=pose --look=none -o now.json"
    succeeds("report", "clip.mp4", "results/top.mp4", *options.split())
    then, now = (json.loads(Path(name).read_bytes()) for name in ("report.json", "now.json"))
    assert then.keys() <= now.keys()
    for check, figures in then["checks"].items():
        assert now["checks"][check] == pytest.approx(figures, abs=0.1)

    succeeds("eval", "--manifest", "cases.jsonl", "--metrics=ssim", "-o", "now")
    then, now = (json.loads(Path(name).read_bytes()) for name in ("evaluation.json", "now/evaluation.json"))
    assert then.keys() <= now.keys()
    assert now["ssim"] == pytest.approx(then["ssim"], abs=1e-3)


def test_recipes_open(stored):
    assert [bool(read_recipe(path).adapters) for path in (stored / "recipes").iterdir()] == [True] * 4


def test_a_checkpoint_resumes_and_its_lora_keeps_its_layout(stored):
    lora = read_lora(stored / "training" / "run" / "appearance.safetensors")
    assert VideoLoras(lora, None).layout == STAGE_1.without_faces()
    recipe = stored / "training" / "run.toml"
    recipe.write_text(recipe.read_text().replace("steps = 2", "steps = 3"))
    code, _, said = boomvvt("train", recipe)
    assert code == 0, said
    assert "from step 2" in said


@pytest.mark.parametrize(("examples", "adapter"), [("try-on", "try-on"), ("stage-2", "location")])
def test_cached_examples_train(stored, examples, adapter):
    manifest = stored / "training" / "set" / f"{examples}.jsonl"
    assert adapter in succeeds("train", write_recipe(stored / "again.toml", manifest, {adapter: {"rank": 1}}, steps=1))


def test_a_sets_steps_are_not_done_again_and_the_next_can_follow(stored):
    folder = stored / "training" / "set"
    before = sorted(folder.glob("*/*/outcome.json"))
    for recipe in ("try-on", "stage-1", "stage-2"):
        assert succeeds("data", "latents", folder, recipe, "--models=tiny")["lines"]
    assert sorted(folder.glob("*/*/outcome.json")) == before
    assert succeeds("data", "latents", folder, "stage-3", "--models=tiny")["lines"]
