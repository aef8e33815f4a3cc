"""Frame-Shared 3D-RoPE, on a small model of the real class."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from boomvvt_core.errors import UserError
from boomvvt_core.host.sampler_settings import SamplerSettings
from boomvvt_core.models.wan_animate.inputs import WindowPixels, build_inputs
from boomvvt_core.models.wan_animate.layout import MASK_FREE
from boomvvt_core.models.wan_animate.rope import AppendKeyframes
from support import random_models
from support.steps import noise, one_step

ONE_STEP = SamplerSettings(1, 1, "euler", 5, 1000)
SEQUENTIAL = (0, 1, 2, 3, 4, 5)
SHARED = (0, 1, 2, 3, 1, 3)


KEYFRAMES = noise(1, 16, 2, 4, 6, seed=1)


def forward(models, wrapper=None, appended=None, **options):
    return one_step(
        models.model, [wrapper] * bool(wrapper), options, **{} if wrapper else {"time_dim_concat": appended}
    )


def slots(noisy=KEYFRAMES):
    return torch.cat([noisy, torch.ones(1, 4, 2, 4, 6), KEYFRAMES], dim=1)


def test_sequential_positions_are_bit_identical_to_stock(video_models):
    stock = forward(video_models, appended=slots())
    assert torch.equal(forward(video_models, AppendKeyframes(KEYFRAMES, SEQUENTIAL)), stock)
    assert not torch.allclose(forward(video_models, AppendKeyframes(KEYFRAMES, SHARED)), stock)


def test_noised_keyframes_follow_the_videos_level(video_models):
    added = noise(1, 16, 2, 4, 6, seed=2)
    stock = forward(video_models, appended=slots(0.75 * KEYFRAMES + 0.25 * added))
    torch.testing.assert_close(forward(video_models, AppendKeyframes(KEYFRAMES, SEQUENTIAL, added)), stock)


def test_a_keyframe_has_its_frames_rotations_in_every_block(video_models):
    network = video_models.model.model.diffusion_model
    tables = []
    hooks = [
        block.self_attn.register_forward_pre_hook(lambda _, given: tables.append(given[1])) for block in network.blocks
    ]
    try:
        forward(video_models, AppendKeyframes(KEYFRAMES, SHARED))
    finally:
        for hook in hooks:
            hook.remove()
    video = network.rope_encode(4, 4, 6, dtype=torch.float32).chunk(4, dim=1)
    assert len(tables) == 5
    assert all(torch.equal(table, torch.cat([*video, video[1], video[3]], dim=1)) for table in tables)


def test_another_block_patch_still_runs(video_models):
    def halve(arguments, extra):
        return {"img": extra["original_block"](arguments)["img"] / 2}

    patches = {"dit": {("double_block", 2): halve}}
    ours = forward(video_models, AppendKeyframes(KEYFRAMES, SEQUENTIAL), patches_replace=patches)
    assert torch.equal(ours, forward(video_models, appended=slots(), patches_replace=patches))
    assert patches == {"dit": {("double_block", 2): halve}}


def sampled(models, layout, keyframe_level=50, face_level=90):
    video = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)
    keyframes = {1: video[1], 4: np.full_like(video[4], keyframe_level)}
    window = WindowPixels(video, video, video[:0], keyframes, faces=np.full((5, 512, 512, 3), face_level, np.uint8))
    prompt = models.with_reference(models.encode_text("a"), video[1])
    return models.sample(prompt, build_inputs(layout, window, models.encode), ONE_STEP, 0)


def test_keyframes_reach_the_video_and_the_unpatched_model_is_unchanged(video_models):
    appended = replace(MASK_FREE, faces="skipped")
    plain = replace(MASK_FREE, faces="skipped", appended="none")
    before = sampled(video_models, plain)
    assert not torch.allclose(sampled(video_models, appended), sampled(video_models, appended, keyframe_level=200))
    assert torch.equal(sampled(video_models, plain), before)
    assert not video_models.model.wrappers
    assert not video_models.model.object_patches


def test_real_face_encoders_with_appended_keyframes(video_models):
    models = replace(video_models, model=random_models.video_model(with_faces=True))
    faces = []
    adapter = models.model.model.diffusion_model.face_adapter.fuser_blocks[0]
    adapter.register_forward_pre_hook(lambda _, given: faces.append(given[1]))
    latents = sampled(models, MASK_FREE)
    assert latents.shape == (1, 16, 2, 4, 4)
    assert latents.isfinite().all()
    # Faces land on the video's two slots, not on the reference or the keyframes.
    assert faces[0][0].flatten(1).any(dim=1).tolist() == [False, True, True, False, False]
    assert not torch.allclose(latents, sampled(models, replace(MASK_FREE, faces="skipped")))


def test_context_windows_are_refused(video_models):
    with pytest.raises(UserError, match="context-window"):
        forward(video_models, AppendKeyframes(KEYFRAMES, (*SHARED, 6)))
