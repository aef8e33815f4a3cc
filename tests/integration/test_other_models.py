"""FLUX.2 klein and Bernini-R through the whole job. Their tiny sets are random, so only the path is tested."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from boomvvt_core import TryOnConfig, TryOnPipeline
from boomvvt_core.masks.ops import erode
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.mannequin import LONG_SKIRT, SHORTS, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.models.bernini.backbone import TinyBernini
from boomvvt_core.models.bernini.spec import BERNINI, LOW_NOISE, SMALL, WINDOW
from boomvvt_core.models.klein.spec import KLEIN
from boomvvt_core.models.qwen_edit.spec import IMAGE_MODEL
from boomvvt_core.models.wan_animate.spec import VIDEO_MODEL
from support.command import boomvvt, refusal, succeeds
from support.own_takes import OwnTakes, jumps
from support.scenes import WORN
from support.stand_ins import ReplayEditor

BOTH = {"image_editor": "klein", "video_backbone": "bernini"}


def as_options(settings):
    return [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]


@pytest.mark.parametrize("models", [{"image_editor": "klein"}, {"video_backbone": "bernini"}], ids=str)
def test_a_real_clip_from_the_command_line_and_from_python(samples, tmp_path, models):
    clip = samples / "clips" / "jeans_bag_short.mp4"
    garment = samples / "garments" / "jeans_patchwork.jpg"
    settings = {"poses": samples / "poses" / "jeans_bag_short.json", "category": "lower", "region": "pose"}
    options = "--models=tiny", *as_options(models | settings)
    code, _, said = boomvvt("try-on", clip, garment, *options, "-o", tmp_path / "typed.mp4")
    assert code == 0, said
    pipeline = TryOnPipeline.from_preset("tiny", cache_dir=tmp_path / "cache", **models)
    pipeline(clip, garment, TryOnConfig(**settings)).save(tmp_path / "called.mp4")

    source, typed, called = (
        np.array(list(open_clip(str(path)).frames()))
        for path in (clip, tmp_path / "typed.mp4", tmp_path / "called.mp4")
    )
    assert np.array_equal(typed, called)
    change = np.abs(typed.astype(int) - source).max(axis=3)
    assert 0.02 < (change > 20).mean() < 0.5
    assert change[:, :, :30].mean() < 3


class ShortWindows(TinyBernini):
    def window_spec(self, config):
        return replace(super().window_spec(config), length=13)


def test_a_long_take_resumes_and_a_redo_samples_one_window(tmp_path, sampled):
    files = save_scene(Scene(frames=28, turn=0), WORN, LONG_SKIRT, tmp_path)
    config = TryOnConfig(poses=files.poses, category="lower", region="pose", steps=2, retries=0)
    editor = TryOnPipeline.from_preset("tiny", **BOTH).models.image_editor

    def job(**changes):
        sampled.clear()
        pipeline = TryOnPipeline(editor, ShortWindows(), cache_dir=tmp_path / "cache")
        return np.array(list(pipeline(files.clip, files.garment, replace(config, **changes)).frames()))

    first = job()
    assert [stage.split(" (")[0] for stage in sampled[1:]] == [f"Window {number} of 3" for number in (1, 2, 3)]
    assert np.array_equal(job(), first)
    assert not sampled
    redone = job(redo={2: 1})
    assert sampled == ["Window 2 of 3 (Bernini-R 14B, 2 steps)"]
    assert np.array_equal(redone[[0, -1]], first[[0, -1]])
    assert not np.array_equal(redone, first)


def test_windows_that_are_drawn_each_in_its_own_way_join_with_little_jump(tmp_path):
    scene = Scene((288, 384), frames=30, travel=0)
    files = save_scene(scene, WORN, LONG_SKIRT, tmp_path)
    answers = np.array([scene.picture(frame, [*WORN, LONG_SKIRT]) for frame in range(scene.frames)])
    cloth = np.array([scene.mask(frame, LONG_SKIRT) | scene.mask(frame, SHORTS) for frame in range(scene.frames)])
    blots = np.random.default_rng(0).integers(0, 256, (32, 24, 3), np.uint8)
    answers = np.where(cloth[..., None], cv2.resize(blots, scene.size), answers)
    inside = [erode(each, 6) for each in cloth]
    config = TryOnConfig(poses=files.poses, category="lower", region="pose", megapixels=0.11, check_stills=False)

    def jump(**changes):
        spec = replace(WINDOW, length=21, smallest_area=0, **changes)
        models = ReplayEditor(answers.__getitem__), OwnTakes(answers, cloth, spec, shift=3, tint=8)
        result = TryOnPipeline(*models, cache_dir=tmp_path / "cache")(files.clip, files.garment, config)
        steps = jumps(np.array(list(result.frames())), answers, inside)
        return steps[result.render.windows[1].window.new.start]

    assert jump() < 0.3 * jump(overlap=0)


@pytest.mark.parametrize(
    ("options", "steps", "least", "most"),
    [
        ([], 6, 1, 1),
        (["--video-backbone=bernini"], 40, 20, 45),
        (["--video-backbone=bernini", "--quality=draft"], 6, 2, 6),
        (["--models=light"], 40, 3, 9),
    ],
)
def test_a_dry_run_gives_the_cost_beside_wan_animate(scene_files, options, steps, least, most):
    given = scene_files.clip, scene_files.garment, f"--poses={scene_files.poses}", "--region=pose", "--dry-run"
    plan = succeeds("try-on", *given, *options)
    assert plan["windows"][0]["steps"] == steps
    assert least <= plan["cost"]["to_wan_animate"] <= most
    assert ("times the work of Wan-Animate" in boomvvt("try-on", *given, *options)[2]) == bool(options)


@pytest.mark.parametrize(
    ("options", "files"),
    [
        (["--models=light"], [KLEIN.model_file, SMALL.model_file]),
        (["--models=light", "--image-editor=qwen"], [IMAGE_MODEL, SMALL.model_file]),
        (["--image-editor=klein"], [KLEIN.model_file, VIDEO_MODEL]),
        (as_options(BOTH), [KLEIN.model_file, BERNINI.model_file, LOW_NOISE.model_file]),
    ],
)
def test_only_the_chosen_models_are_asked_for(scene_files, tmp_path, options, files):
    given = scene_files.clip, scene_files.garment, f"--poses={scene_files.poses}", "--region=pose", "--allow-cpu"
    said = refusal("try-on", *given, *options, "-o", tmp_path / "result.mp4")
    assert [line.split()[-1] for line in said.splitlines() if "models/diffusion_models" in line] == [
        file.url for file in files
    ]
