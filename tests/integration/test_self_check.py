"""A ComfyUI whose Wan model has changed must not drop an input without a word."""

from dataclasses import replace

import pytest
import torch
from comfy.ldm.wan.model_animate import AnimateWanModel

from boomvvt_core.config import TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.models.wan_animate import self_check
from boomvvt_core.models.wan_animate.backbone import LoadedWanAnimate
from boomvvt_core.models.wan_animate.layout import GUIDED, MASK_FREE
from boomvvt_core.models.wan_animate.self_check import Hook, check_hooks, fault_in
from boomvvt_core.progress import silent
from support import random_models
from support.stages import WITH_SPEED_LORA
from support.steps import window_of


def forget():
    fault_in.cache_clear()
    self_check._with_and_without_faces.cache_clear()


@pytest.fixture
def ignoring(monkeypatch):
    """Makes core's forward pass lose an argument, or one of its options."""
    forward = AnimateWanModel.forward_orig

    def ignore(lost):
        def changed(*given, transformer_options, **named):
            options = {name: value for name, value in transformer_options.items() if name != lost}
            return forward(*given, transformer_options=options, **{k: v for k, v in named.items() if k != lost})

        monkeypatch.setattr(AnimateWanModel, "forward_orig", changed)
        forget()

    yield ignore
    forget()


def test_every_hook_works_on_this_comfyui():
    assert [fault_in(hook) for hook in Hook] == [None] * len(Hook)


@pytest.mark.parametrize(
    ("lost", "message"), [("pose_latents", "ignores the pose"), ("face_pixel_values", "ignores the faces")]
)
def test_a_lost_input_stops_the_job(ignoring, lost, message):
    ignoring(lost)
    with pytest.raises(UserError, match=message):
        check_hooks(GUIDED)


def test_a_lost_block_patch_stops_only_the_route_that_needs_it(ignoring):
    ignoring("patches_replace")
    check_hooks(GUIDED.without_faces())
    with pytest.raises(UserError, match=r"Frame-Shared RoPE would not work.*Choose the guided route"):
        check_hooks(MASK_FREE.without_faces())


def test_a_lost_shortcut_gives_way_to_cores_own_way(ignoring, video_models):
    components = replace(video_models, model=random_models.video_model(with_faces=True))
    backbone = LoadedWanAnimate(components, WITH_SPEED_LORA)
    prompt, inputs = window_of(components, GUIDED, [0], frames=1)
    config = TryOnConfig(steps=1)
    before = backbone.denoise(inputs, prompt, 0, config, silent)
    ignoring("patches")
    assert fault_in(Hook.FACES_ONCE)
    assert torch.equal(backbone.denoise(inputs, prompt, 0, config, silent), before)
