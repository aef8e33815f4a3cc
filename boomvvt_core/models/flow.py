"""Flow matching on ComfyUI's models, through the same calls as its sampler makes.

The paper's equations run from noise to data. The checkpoints take sigma 1 as noise and predict noise minus data.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

import comfy.model_management
import torch
from torch import Tensor

from ..host.sampling import denoiser
from .example import Example
from .qwen_edit import components as qwen
from .wan_animate import components as wan
from .wan_animate.rope import AppendKeyframes


@dataclass(frozen=True)
class Noise:
    sigma: Tensor  # [B]
    latents: Tensor  # like the target
    appended: Tensor | None  # like the appended keyframes, where the layout noises them

    @classmethod
    def drawn(cls, example: Example, sigmas: list[float], seeds: list[int]) -> Self:
        """One seed for each of the batch, on the CPU, so that neither batching nor the device changes a draw."""
        generators = [torch.Generator().manual_seed(seed) for seed in seeds]

        def like(tensor: Tensor) -> Tensor:
            return torch.stack([torch.randn(tensor.shape[1:], generator=g) for g in generators]).to(tensor.device)

        latents = like(example.target)
        appended = example.tensors.get("appended")
        noised = like(appended) if example.noised and appended is not None else None
        return cls(latents.new_tensor(sigmas), latents, noised)


def shifted(share: float, shift: float) -> float:
    """The sigma that a sampler with this shift has reached when `share` of its steps are left."""
    return shift * share / (1 + (shift - 1) * share)


def squared_error(model: Any, example: Example, noise: Noise) -> Tensor:
    """Of the predicted velocity, shaped like the target. `model` is a BaseModel, the `.model` of a MODEL."""
    data = model.process_latent_in(example.target)
    noisy = torch.lerp(data, noise.latents, noise.sigma.view(-1, 1, 1, 1, 1))
    return (velocity(model, example, noisy, noise) - (noise.latents - data)).square()


def velocity(model: Any, example: Example, noisy: Tensor, noise: Noise) -> Tensor:
    wrappers = []
    if example.times:
        seen = SimpleNamespace(penultimate_hidden_states=example.tensors["seen"])
        conditions = wan.conditions_of(example.inputs) | {"clip_vision_output": seen}
        if (appended := example.inputs.appended) is not None:
            wrappers.append(AppendKeyframes(model.process_latent_in(appended), example.times, noise.appended))
    else:
        conditions = qwen.conditions_of(example.references)
    denoised = denoiser(model, noisy, example.tensors["text"], conditions, wrappers)(noisy, noise.sigma)
    return (noisy - denoised) / noise.sigma.view(-1, 1, 1, 1, 1)


@contextmanager
def differentiable() -> Iterator[None]:
    """Core's fused RoPE kernels have no backward pass."""
    before = comfy.model_management.in_training
    comfy.model_management.in_training = True
    try:
        yield
    finally:
        comfy.model_management.in_training = before


@contextmanager
def running(model: Any, shape: list[int]) -> Iterator[torch.device]:
    """A MODEL loaded with its LoRAs as for sampling latents of `shape`: offloaded in part, if the card is small."""
    comfy.model_management.load_models_gpu([model], memory_required=model.model.memory_required(shape))
    model.pre_run()
    try:
        yield model.load_device
    finally:
        model.cleanup()
