"""The miniature VAE. Qwen's has the same architecture as Wan's, so this one serves both."""

from typing import Any

import comfy.latent_formats
import comfy.ldm.wan.vae
import comfy.model_management
import comfy.sd
import torch

from ...host import small_models
from .parts import load_part

LATENT_FORMAT = comfy.latent_formats.Wan21()
IN_TIME = [False, True, True]  # the levels of the encoder that halve time, and of the decoder that double it


def tiny_vae(trained: bool = True) -> Any:
    parts = comfy.ldm.wan.vae
    wrapper = comfy.sd.VAE(parts.WanVAE(4, 16, temperal_downsample=IN_TIME).state_dict(), dtype=torch.float32)
    # The loader's depth is fixed, and would spend nearly all of a CPU's time at full resolution.
    network = wrapper.first_stage_model
    network.encoder = parts.Encoder3d(24, 32, 3, [1, 1, 1, 1], 0, [], IN_TIME)
    network.decoder = parts.Decoder3d(8, 16, 3, [1, 1, 2, 4], 0, [], IN_TIME)
    comfy.model_management.archive_model_dtypes(small_models.randomised(network))
    if trained:
        load_part(network, "vae")
    return wrapper
