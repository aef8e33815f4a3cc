"""Small LoRAs are fitted to one short clip under each layout, stripped of their metadata, and then calibrated on it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from boomvvt_core.cli.arguments import build_parser
from boomvvt_core.cli.job import config_of
from boomvvt_core.host.lora_keys import read_lora
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.world import UNSEEN, numbered
from boomvvt_core.models import flow
from boomvvt_core.models.tiny.parts import file_of
from boomvvt_core.models.wan_animate.backbone import TinyWanAnimate
from boomvvt_core.models.wan_animate.layout import MASK_FREE, NAMED
from boomvvt_core.models.wan_animate.networks import tiny_video_model
from boomvvt_core.models.wan_animate.video_loras import VideoLoras
from boomvvt_core.pipeline.try_on import TryOnPipeline
from boomvvt_core.training.adapters import add_adapters, weights_of
from boomvvt_core.training.calibration import KnownPair, recoloured
from boomvvt_core.training.learner import Learner
from boomvvt_core.training.recipe import Adapter
from support import random_models
from support.command import boomvvt, refusal, succeeds
from support.sets import short_take

STEPS = 40


@pytest.fixture(scope="module")
def clip_options(tmp_path_factory):
    files = save_take(*short_take(0), tmp_path_factory.mktemp("calibration") / "take")
    return [str(files.clip), f"--poses={files.poses}", "--region=pose", "--frames=0,4", "--models=tiny"]


@pytest.fixture(scope="module")
def fitted(clip_options):
    options = build_parser().parse_args(["calibrate", *clip_options])
    config = config_of(options)
    pair = KnownPair(TryOnPipeline().analyse(options.clip, config), TinyWanAnimate().components(config), config)

    @torch.inference_mode(False)
    def fit(layout, path):
        with torch.no_grad():
            example = pair.example(layout.without_faces())
            model = tiny_video_model().model
        add_adapters(model.diffusion_model, {"location": Adapter(rank=4, layers=["self_attn", "ffn"])}, {}, 0)
        learner = Learner(model, gradient_checkpointing=False)
        optimiser = torch.optim.AdamW(learner.trained.values(), fused=True)
        with flow.differentiable(), torch.enable_grad():
            for step in range(STEPS):
                optimiser.param_groups[0]["lr"] = 6e-3 * min(1, 2 - 2 * step / STEPS)
                learner(example, flow.Noise.drawn(example, [0.88 + 0.03 * (step % 5)], [100 + step])).sum().backward()
                optimiser.step()
                optimiser.zero_grad()
        save_file(weights_of(model.diffusion_model, "location"), path)
        return path

    return fit


def layout_taken(path):
    return VideoLoras(None, read_lora(path)).layout


# The miniature has no face encoders, so it cannot tell mask-free-no-faces from mask-free.
@pytest.mark.parametrize("name", [name for name in NAMED if name != "mask-free-no-faces"])
def test_named_layout_is_recognised_and_remembered_by_hash(fitted, clip_options, tmp_path, name):
    lora = fitted(NAMED[name], tmp_path / "lora.safetensors")
    assert layout_taken(lora) == MASK_FREE
    result = succeeds("calibrate", *clip_options, "--location-lora", lora)
    assert result["layout"] == result["ranking"][0]["layout"] == name
    assert result["margin"] > 0
    assert layout_taken(shutil.copy(lora, tmp_path / "renamed.safetensors")) == NAMED[name]
    save_file(random_models.lora(tiny_video_model(), 0), lora)
    assert layout_taken(lora) == MASK_FREE


@pytest.mark.parametrize(
    "unlisted",
    [
        None,
        {"appended": "none"},
        {"reference": "black", "appended_pose": "none"},
        {"blacked_out": "person", "mask": "known"},
    ],
    ids=str,
)
def test_random_lora_or_unlisted_layout_is_unclear_and_blocks_nothing(fitted, clip_options, tmp_path, unlisted):
    lora = tmp_path / "lora.safetensors"
    if unlisted:
        fitted(replace(MASK_FREE, **unlisted), lora)
    else:
        save_file(random_models.lora(tiny_video_model(), 0), lora)
    code, printed, said = boomvvt("calibrate", *clip_options, "--location-lora", lora)
    assert (code, '"layout": null' in printed, "Unclear: " in said) == (0, True, True)
    assert not (tmp_path / "config").exists()
    assert layout_taken(lora) == MASK_FREE


def test_shipped_loras_are_recognised_on_a_clip_that_they_never_saw(tmp_path):
    files = save_take(*numbered(UNSEEN, 0), tmp_path / "take")
    options = ["--region=pose", "--models=tiny"]
    assert "Name the LoRAs" in refusal("calibrate", files.clip)
    for name in ("appearance", "location"):
        save_file(read_lora(file_of(name)).weights, tmp_path / f"{name}.safetensors")
        options += [f"--{name}-lora", tmp_path / f"{name}.safetensors"]
    assert succeeds("calibrate", files.clip, "--poses", files.poses, *options)["ranking"][0]["layout"] == "mask-free"


@pytest.mark.parametrize("level", [0, 127, 128, 255])
def test_recolouring_changes_black_white_and_grey(level):
    pictures = np.full((1, 2, 2, 3), level, np.uint8)
    garment = np.eye(2, dtype=bool)[None]
    change = np.abs(recoloured(pictures, garment).astype(int) - level)
    assert change[garment].min() >= 85
    assert not change[~garment].any()
