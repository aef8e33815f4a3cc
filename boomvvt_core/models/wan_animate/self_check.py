"""Proving each hook against the ComfyUI that is running, on a small random model, before a job relies on it.

ComfyUI ignores a patch or an input that it no longer knows, and raises nothing.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from comfy.patcher_extension import WrappersMP
from torch import Tensor

from ...errors import UserError
from ...host.sampler_settings import SamplerSettings
from ...host.small_models import TEXT_WIDTH
from ...messages import listed, warn_once
from .components import for_window, sample_window
from .controls import CROP_SIZE
from .inputs import ModelInputs
from .layout import Layout
from .networks import small_animate
from .spec import CLIP_VISION_SHAPE

ONE_STEP = SamplerSettings(1, cfg=1, sampler="euler", shift=5, timestep_scale=1000)
SLOTS = 3
SIDE = 4  # latents
TOLERANCE = 0.05  # of the change that the hooked input makes


class Hook(StrEnum):
    INPUTS = "Wan-Animate's inputs"
    FACES = "The face input"
    FACES_ONCE = "Encoding faces once"
    ROPE = "Frame-Shared RoPE"
    SPARSE = "Sparse steps"


@dataclass(frozen=True)
class Fault:
    reason: str
    measured: bool  # False: the comparison could not be run, which says nothing of the hook


@cache
@torch.inference_mode()
def fault_in(hook: Hook) -> Fault | None:
    try:
        reason = _COMPARISONS[hook]()
    except torch.cuda.OutOfMemoryError:
        raise
    except Exception as error:  # a changed ComfyUI may raise anything
        return Fault(f"the comparison raised {type(error).__name__}: {error}", measured=False)
    return Fault(reason, measured=True) if reason else None


def check_hooks(layout: Layout) -> None:
    """Refuses what has no plain way to fall back on."""
    needed = [Hook.INPUTS]
    if layout.faces != "skipped":
        needed.append(Hook.FACES)
    if layout.appended != "none":
        needed.append(Hook.ROPE)
    for hook in needed:
        fault = fault_in(hook)
        if fault and (fault.measured or hook is Hook.ROPE):
            remedy = "Choose the guided route, or update the pack." if hook is Hook.ROPE else "Update the pack."
            raise UserError(f"{hook} would not work on this ComfyUI: {fault.reason}. {remedy}")
        if fault:
            warn_once(f"{hook} could not be checked on this ComfyUI: {fault.reason}.")


def is_proven(shortcut: Hook) -> bool:
    if fault := fault_in(shortcut):
        warn_once(f"{shortcut} is switched off on this ComfyUI, since {fault.reason}. Core's own way is used.")
    return fault is None


def _inputs_reach_the_network() -> str | None:
    model = _model()
    inputs = _inputs()
    plain = _sampled(model, inputs)
    changed = {
        "the conditioning video": _sampled(model, replace(inputs, conditioning=-inputs.conditioning)),
        "the mask": _sampled(model, replace(inputs, generate=1 - inputs.generate)),
        "the pose": _sampled(model, replace(inputs, pose=-inputs.pose)),
        "CLIP vision": _sampled(model, inputs, seen=-1),
    }
    ignored = [name for name, latents in changed.items() if _same(latents, plain)]
    return f"it ignores {listed(ignored)}" if ignored else None


@cache
def _with_and_without_faces() -> tuple[Tensor, Tensor]:
    """As core does it."""
    model = _model(with_faces=True)
    return _sampled(model, _inputs(with_faces=True)), _sampled(model, _inputs())


def _faces_reach_the_network() -> str | None:
    return "it ignores the faces" if _same(*_with_and_without_faces()) else None


def _faces_once_equal_cores() -> str | None:
    inputs = _inputs(with_faces=True)
    ours = _sampled(for_window(_model(with_faces=True), inputs, 0), inputs)
    return _difference(ours, *_with_and_without_faces())


def _rope_equals_cores() -> str | None:
    """Core is handed the keyframe directly, on a model of our own whose table of positions can be replaced."""
    model = _model()
    times = (*range(SLOTS), 1)
    inputs = replace(_inputs(), appended=_noise(16, 1), times=times)
    assert inputs.appended is not None
    ours = _sampled(for_window(model, inputs, 0), inputs)

    network = model.model.diffusion_model
    keyframe = model.model.process_latent_in(inputs.appended).to(model.load_device)
    slots = torch.cat([keyframe, torch.ones_like(keyframe[:, :4]), keyframe], dim=1)
    network.forward = partial(network.forward, time_dim_concat=slots)
    sequential = _sampled(model, inputs)
    rope_encode = network.rope_encode

    def shared_positions(*given: Any, **named: Any) -> Tensor:
        by_slot = rope_encode(*given, **named).chunk(len(times), dim=1)
        return torch.cat([by_slot[time] for time in times], dim=1)

    network.rope_encode = shared_positions
    return _difference(ours, _sampled(model, inputs), sequential)


def _sparse_step_repeats_the_full_one() -> str | None:
    def twice(forward: Any, *given: Any, **named: Any) -> Tensor:
        forward(*given, **named)
        return forward(*given, **named)

    model = _model()
    wanted = np.zeros((SLOTS, SIDE // 2, SIDE // 2), bool)
    wanted[-1, 0] = True
    inputs = replace(_inputs(), wanted=wanted)
    repeating = model.clone()
    repeating.add_wrapper_with_key(WrappersMP.APPLY_MODEL, "boomvvt.twice", twice)
    ours = _sampled(for_window(repeating, inputs, 0), inputs)
    other_context = replace(inputs, conditioning=inputs.conditioning.clone())
    other_context.conditioning[:, :, :-1] *= -1
    tokens = np.s_[:, :, -1, :2]
    return _difference(ours[tokens], _sampled(model, inputs)[tokens], _sampled(model, other_context)[tokens])


_COMPARISONS = {
    Hook.INPUTS: _inputs_reach_the_network,
    Hook.FACES: _faces_reach_the_network,
    Hook.FACES_ONCE: _faces_once_equal_cores,
    Hook.ROPE: _rope_equals_cores,
    Hook.SPARSE: _sparse_step_repeats_the_full_one,
}


def _difference(ours: Tensor, cores: Tensor, without: Tensor) -> str | None:
    agrees = (ours - cores).norm() < TOLERANCE * (without - cores).norm()
    return None if agrees else "its result is not core's own"


def _same(first: Tensor, second: Tensor) -> bool:
    return bool((first - second).norm() < 1e-5 * second.norm())


def _model(with_faces: bool = False) -> Any:
    return small_animate(width=128, heads=1, with_faces=with_faces)  # a head of the real width, for any GPU kernel


def _noise(channels: int, slots: int, side: int = SIDE) -> Tensor:
    return torch.randn(1, channels, slots, side, side, generator=torch.Generator().manual_seed(slots))


def _inputs(with_faces: bool = False) -> ModelInputs:
    return ModelInputs(
        conditioning=_noise(16, SLOTS),
        generate=torch.ones(1, 4, SLOTS, SIDE, SIDE),
        pose=_noise(16, SLOTS - 1),
        faces=_noise(3, 1, CROP_SIZE).tanh() if with_faces else None,
        appended=None,
        noised=False,
        times=tuple(range(SLOTS)),
    )


def _sampled(model: Any, inputs: ModelInputs, seen: int = 1) -> Tensor:
    states = torch.randn(1, 4, CLIP_VISION_SHAPE[1], generator=torch.Generator().manual_seed(0))
    vision = SimpleNamespace(penultimate_hidden_states=seen * states)
    prompt = [[states[..., :TEXT_WIDTH], {"clip_vision_output": vision}]]
    return sample_window(model, prompt, inputs, ONE_STEP, 0).float()
