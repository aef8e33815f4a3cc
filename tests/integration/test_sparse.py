"""Denoising only the tokens near the garment."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from comfy_extras.nodes_torch_compile import TorchCompileModel

from boomvvt_core.config import TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.miniature.metrics import garment_error
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.world import UNSEEN, numbered
from boomvvt_core.models.wan_animate.backbone import LoadedWanAnimate
from boomvvt_core.models.wan_animate.latents import slot_of
from boomvvt_core.models.wan_animate.rope import AppendKeyframes
from boomvvt_core.models.wan_animate.sparse import SparseSteps, tokens_touching
from support.command import boomvvt
from support.stages import WITH_SPEED_LORA
from support.steps import noise, one_step

WANTED = np.random.default_rng(0).random((4, 2, 3)) < 0.4
LATENTS = torch.from_numpy(WANTED.repeat(2, 1).repeat(2, 2)).expand(1, 16, -1, -1, -1)


@pytest.mark.parametrize("seed", range(20))
def test_a_pixel_wants_its_own_token(seed):
    random = np.random.default_rng(seed)
    masks = np.zeros((4 * random.integers(0, 6) + 1, 48, 64), bool)
    frame, y, x = random.integers(masks.shape)
    masks[frame, y, x] = True
    assert np.argwhere(tokens_touching(masks, 0)).tolist() == [[slot_of(frame), y // 16, x // 16]]
    assert tokens_touching(masks, 5).any() == (frame >= 5)


@pytest.mark.parametrize("appended", [0, 2])
def test_a_sparse_step_on_unchanged_inputs_repeats_the_full_one(video_models, appended):
    keyframes = [AppendKeyframes(noise(1, 16, 2, 4, 6), (0, 1, 2, 3, 1, 3))] * bool(appended)
    model = video_models.model
    wrappers = [SparseSteps(WANTED, appended), *keyframes]
    seen = []
    full = one_step(model, keyframes)
    with model.model.diffusion_model.blocks[-1].ffn.register_forward_pre_hook(lambda _, x: seen.append(x[0].shape[1])):
        assert torch.equal(one_step(model, wrappers), full)
        torch.testing.assert_close(one_step(model, wrappers), full, atol=0.005, rtol=0)  # keys and values are in 8 bits
    assert seen == [(4 + appended) * 6, WANTED.sum()]
    moved_on = one_step(model, wrappers, seed=1)
    assert torch.equal(moved_on[~LATENTS], full[~LATENTS])
    assert (moved_on - full)[LATENTS].abs().mean() > 0.1


def test_with_every_token_wanted_it_is_exact_and_keeps_another_attention(video_models):
    model = video_models.model
    wrappers = [SparseSteps(np.ones_like(WANTED), 0)]
    calls = []
    options = {"optimized_attention_override": lambda own, *given, **named: (calls.append(1), own(*given, **named))[1]}
    one_step(model, wrappers, options)
    assert torch.equal(one_step(model, wrappers, options, seed=1), one_step(model, [], seed=1))
    assert len(calls) == 2 * 5 * 3


def test_a_window_with_no_garment_in_view_takes_one_step(video_models):
    wrappers = [SparseSteps(np.zeros_like(WANTED), 0)]
    assert torch.equal(one_step(video_models.model, wrappers), one_step(video_models.model, wrappers, seed=1))


def test_a_compiled_model_is_refused(video_models):
    compiled = replace(video_models, model=TorchCompileModel.execute(video_models.model, "eager").result[0])
    with pytest.raises(UserError, match="switch `sparse` off"):
        LoadedWanAnimate(compiled, WITH_SPEED_LORA).check(TryOnConfig(sparse=True))


@pytest.mark.parametrize("route", ["guided", "mask-free"])
def test_the_miniatures_error_stays_within_five_percent(tmp_path, renders, route):
    errors = {(): [], ("--sparse",): []}
    for number in range(3):
        take, top = numbered(UNSEEN, number)
        files = save_take(take, top, tmp_path / str(number))
        job = [
            files.clip,
            files.garment,
            f"--poses={files.poses}",
            "--region=pose",
            "--models=tiny",
            f"--route={route}",
        ]
        for option, found in errors.items():
            assert boomvvt("try-on", *job, "-o", tmp_path / "out.mp4", *option)[0] == 0
            found.append(garment_error(dict(enumerate(renders[-1].composited())), take, top))
    full, sparse = map(np.mean, errors.values())
    assert full != sparse < 1.05 * full
