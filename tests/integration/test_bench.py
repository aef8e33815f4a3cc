"""boomvvt bench. Its counts are exact and so are tested; its times are not."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from boomvvt_core.bench import meters, overhead, random_files
from boomvvt_core.bench.baselines import OURS, PAPER, STOCK, Shape, Sheet
from boomvvt_core.bench.counting import Counter
from boomvvt_core.bench.footage import clip_jobs
from boomvvt_core.config import DEFAULTS, Category
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.mannequin import LONG_SKIRT, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.models.presets import models_of, specimens_of
from boomvvt_core.models.qwen_edit.spec import QWEN_LAYERS
from boomvvt_core.models.wan_animate.networks import bare_animate
from boomvvt_core.models.wan_animate.spec import step_flops
from boomvvt_core.models.wan_base.spec import SMALL_WAN, WanSizes
from boomvvt_core.pose.keypoints import read_entries
from support.command import boomvvt, refusal, succeeds
from support.scenes import WORN

WITHOUT_PYAV = "import sys; sys.modules['av'] = None; from boomvvt_core.cli.main import main; sys.exit(main())"


def flops(count):
    return [each.flops for each in vars(count).values()]


def test_the_papers_window_costs_what_wans_sizes_say():
    with torch.inference_mode(False):
        step = (
            Counter(WanSizes(), QWEN_LAYERS).window(shape := Shape(65, (624, 832), appended=2, stock=True)).first_step
        )
    tokens = 20 * 39 * 52
    width = 5120
    assert shape.tokens == tokens
    assert step.flops == pytest.approx(step_flops(shape.tokens), rel=0.004)
    assert 8 < step.peak / (2 * tokens * width) < 14  # copies of the tokens, and no matrix of scores


@pytest.mark.parametrize("shape", [Shape(17, (64, 96), appended=1), Shape(9, (96, 64), wanted=30)])
def test_shortcuts_in_counting_change_no_count(shape):
    sizes = replace(SMALL_WAN, layers=10)
    sheet = Sheet((64, 48), 2)
    with torch.inference_mode(False):
        quick = Counter(sizes, 3)
        slow = Counter(sizes, 3, shortcuts=False)
    short = flops(quick.window(shape))
    whole = flops(slow.window(shape))
    assert short[:2] == whole[:2]
    assert short[2:] == pytest.approx(whole[2:], rel=0.002)  # the VAE
    assert quick.sheet(sheet).flops == slow.sheet(sheet).flops


def test_the_costed_plan_is_the_dry_runs(tmp_path):
    files = save_scene(Scene(frames=90, turn=0.5), WORN, LONG_SKIRT, tmp_path)
    options = f"--poses={files.poses}", "--region=pose", "--category=lower", "--dry-run"
    planned = succeeds("try-on", files.clip, files.garment, *options)["windows"]
    _, largest = clip_jobs(open_clip(str(files.clip)), read_entries(files.poses), [Category.LOWER])
    assert [(w["frames"], tuple(w["size"])) for w in planned] == [
        (s.frames, s.size) for s in largest.work[OURS].windows
    ]
    assert largest.work[PAPER].windows == [Shape(n, (624, 832), 2, True) for n in (65, 33)]
    assert largest.work[STOCK].windows == [Shape(n, (624, 832), 0, True) for n in (77, 21)]


def test_a_clip_is_counted_and_timed_around_its_networks(scene_files, tmp_path):
    (scratch := tmp_path / "scratch" / "job-of-the-users").mkdir(parents=True)
    options = "--category=upper", "--longer=2", f"--scratch={scratch.parent}"
    code, printed, said = boomvvt("bench", scene_files.clip, "--poses", scene_files.poses.parent, *options)
    assert code == 0, said
    figures = json.loads(printed)
    paper, stock, guided, sparse, slow, fast = figures["count"]["jobs"][0]["ways"].values()
    assert sparse["video_pflop"] < guided["video_pflop"] < stock["video_pflop"] < paper["video_pflop"]
    assert guided["video_to_paper"] == pytest.approx(guided["video_to_paper_at_equal_steps"] * 6 / 20)
    assert fast["video_pflop"] == pytest.approx(slow["video_pflop"] * 6 / 20, rel=0.01)
    assert guided["total_pflop"] > guided["video_pflop"] + guided["try_on_pflop"] > guided["video_pflop"]
    others = figures["count"]["other_models"]
    for model in ("klein", "bernini"):
        for specimen in specimens_of(model, small=False):
            assert specimen.spec.live_gib == pytest.approx(others[specimen.name]["live_gib"], abs=0.1)
    for preset, name in (("light", "Bernini-R 1.3B"), ("default", "Bernini-R 14B")):  # what a dry run goes by
        by_formula = models_of(preset, video_backbone="bernini")[1].flops(81, (624, 832), True, DEFAULTS)
        assert by_formula == pytest.approx(1e15 * others[name]["pflop"], rel=0.004)
    assert list(figures["around"]["jobs"]) == ["upper", "upper, 2 times as long"]
    assert list(figures["device"]) == list(figures["job"]) == ["not_timed"] or torch.cuda.is_available()
    assert "| guided " in said
    assert scratch.is_dir()
    assert not list(scratch.parent.rglob("*.mp4"))


@pytest.mark.parametrize("models", ["default", "light"])
def test_a_whole_job_is_timed_by_stage_and_by_network(scene_files, models):
    options = "--poses", scene_files.poses, "--category=lower", "--region=pose", "--parts=job", "--small"
    options += (f"--models={models}",)
    code, printed, said = boomvvt("bench", scene_files.clip, *options)
    assert code == 0, said
    jobs = json.loads(printed)["job"]["jobs"]
    assert list(jobs) == ["standard", "draft"]
    for job in jobs.values():
        ran = {name for name, seconds in job["networks"].items() if seconds > 0}
        assert ran == {"loading", "text and vision encoders", "image model", "video model", "VAE"}
        assert sum(job["networks"].values()) < sum(job["stages"].values()) == job["seconds"]
    assert "| Tracker, s" in said


def test_a_stage_within_another_is_counted_once(monkeypatch):
    ticks = iter([0, 1, 4, 10])
    monkeypatch.setattr(meters, "now", lambda: next(ticks))
    stage = meters.Stopwatch()
    with stage("outer"), stage("inner"):
        pass
    assert stage.seconds == {"outer": 7, "inner": 3}


def test_a_longer_clip_is_the_same_frames_again(scene_files, tmp_path):
    clip = open_clip(str(scene_files.clip))
    longer = open_clip(str(overhead.repeated(clip, 3, tmp_path)))
    assert all((a == b).all() for a, b in zip(longer.frames(), [*clip.frames()] * 3, strict=True))


def test_the_gpu_path_runs_small_without_pyav(tmp_path):
    options = (
        "bench",
        "--parts",
        "around",
        "device",
        "--small",
        "--category=upper",
        "--minutes=60",
        "--scratch",
        tmp_path,
    )
    ended = subprocess.run([sys.executable, "-c", WITHOUT_PYAV, *options], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    figures = json.loads(ended.stdout)["device"]
    assert {"guided", "stock", "paper", "keyframe try-on"} < figures["runs"].keys()
    assert {"FLUX.2 klein 4B", "Bernini-R 1.3B", "Bernini-R 14B, plain kernels"} < figures["runs"].keys()
    for run in figures["runs"].values():
        assert run["tflops"] == pytest.approx(run["step_tflop"] / run["step_seconds"])
        assert ("vram_gib" in run) == torch.cuda.is_available()
    assert figures["step_to_stock"]["guided"]["tflop"] < 1
    assert {"Wan 2.2 Animate", "The VAE"} <= {choice.split(",")[0] for choice in figures["kernels"]}
    assert "`around` was not timed: PyAV is not installed" in ended.stderr
    assert "Only 2 steps of each model were timed, at small size" in ended.stderr
    assert not list(tmp_path.rglob("*.safetensors"))


def test_what_there_is_no_time_for_is_left_out():
    figures = succeeds("bench", "--parts=device", "--small", "--category=upper", "--minutes=0")["device"]
    assert {run["not_timed"] for run in figures["runs"].values()} == {"no time was left"}
    assert not figures["step_to_stock"]


def test_bad_input_is_refused_before_any_measuring(scene_files, tmp_path):
    random_files.write_fp8_file(bare_animate(SMALL_WAN).diffusion_model, tmp_path / "a.safetensors", False)
    assert "needs Qwen-Image-Edit" in refusal("bench", "--image-model", tmp_path / "a.safetensors")
    assert "makes its own models" in refusal("bench", "--small", "--video-model", tmp_path / "a.safetensors")
    assert "needs FLUX.2 klein" in refusal("bench", "--models=light", "--image-model", tmp_path / "a.safetensors")
    assert "needs the clips" in refusal("bench", "--poses", scene_files.poses)
    assert "not a folder" in refusal("bench", "--scratch", tmp_path / "missing")
    assert "mannequin.json" in refusal("bench", scene_files.clip, "--poses", tmp_path)
