"""The Wan VAE, which Qwen-Image shares, in channels-last where that is faster on this card."""

import copy
from functools import partial
from typing import Any

import torch
from comfy.ldm.wan.vae import RMS_norm, WanVAE
from torch import Tensor
from torch.nn import Module

from ...cache.code import code_key
from ...host.autotune import Autotuner, Kernel, Kernels
from ...host.error_limit import no_worse_than_fp8
from ...host.twins import twin_of

TIMED = {"encode": 5, "decode": 3}  # frames and latents: enough to use the cache of earlier ones


def with_fast_vae(vae: Any, note: str = "") -> Any:
    """A copy, on the same weights. `note` ends the names that its choices are remembered under."""
    network = vae.first_stage_model
    if not isinstance(network, WanVAE):
        return vae
    channels_last = Kernel("channels-last", "layout", twin_of(network, _swap_norm))
    tuners: dict[str, Autotuner] = {}

    def call(method: str, x: Tensor) -> Tensor:
        def run(kernels: Kernels, length: int | None = None) -> Tensor:
            return getattr(kernels[0].function if kernels else network, method)(x[:, :, :length])

        def sample(kernels: Kernels) -> list[Tensor]:
            return [run(kernels, TIMED[method])]

        work = f"The VAE, to {method} a {'clip' if x.shape[2] > 1 else 'picture'}{note}"
        if work not in tuners:
            form = code_key("models.wan_base.fast_vae"), vae.patcher.model_size(), str(x.dtype)
            tuner = Autotuner(work, form, [channels_last], x.device)
            tuner.settle(lambda: sample, no_worse_than_fp8)
            tuners[work] = tuner
        return tuners[work].run(run)

    fast = copy.copy(vae)
    fast.first_stage_model = copy.copy(network)
    for method in TIMED:
        setattr(fast.first_stage_model, method, partial(call, method))
    return fast


class _ChannelsLastNorm(Module):
    """One fused kernel in place of four. Each convolution follows a norm, and keeps the layout that it is given."""

    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.norm = norm

    def forward(self, x: Tensor) -> Tensor:
        gamma = self.norm.gamma.flatten().to(x)
        return torch.nn.functional.rms_norm(x.movedim(1, -1).contiguous(), gamma.shape, gamma, 1e-24).movedim(-1, 1)


def _swap_norm(_: str, layer: Module) -> Module | None:
    return _ChannelsLastNorm(layer) if isinstance(layer, RMS_norm) else None
