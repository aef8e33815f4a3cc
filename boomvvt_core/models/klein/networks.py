"""Core's FLUX.2 classes at any size: random, or with shapes alone."""

from typing import Any

import comfy.model_management
import comfy.sd
import comfy.supported_models
import torch
from comfy.ldm.models.autoencoder import AutoencoderKL
from comfy.text_encoders import flux

from ...host.model_spec import LARGEST_AREA
from ...host.small_models import TEXT_WIDTH, randomised, small_patcher, small_text_encoder, without_weights
from ..tiny.parts import TINY_SHEET_AREA
from .spec import KLEIN, PIXELS_PER_TOKEN, TEXT_WIDTH_4B

LATENT_CHANNELS = KLEIN.vae_form[1]
HEAD_WIDTH = 128
WIDTH_4B = 3072
BLOCKS_4B = 5, 20  # double and single
# What core's loader sets for every FLUX.2.
FLUX_2 = {
    "image_model": "flux2",
    "axes_dim": [32, 32, 32, 32],
    "theta": 2000,
    "txt_ids_dims": [3],
    "in_channels": LATENT_CHANNELS,
    "out_channels": LATENT_CHANNELS,
    "patch_size": 1,
    "mlp_ratio": 3.0,
    "mlp_silu_act": True,
    "global_modulation": True,
    "qkv_bias": False,
    "ops_bias": False,
    "default_ref_method": "index",
    "ref_index_scale": 10.0,
    "vec_in_dim": None,
    "guidance_embed": False,
}


def klein_config(width: int, blocks: tuple[int, int], text_width: int) -> Any:
    sizes = {"hidden_size": width, "num_heads": width // HEAD_WIDTH, "context_in_dim": text_width}
    return comfy.supported_models.Flux2(FLUX_2 | sizes | {"depth": blocks[0], "depth_single_blocks": blocks[1]})


def bare_klein(width: int = WIDTH_4B, blocks: tuple[int, int] = BLOCKS_4B, text_width: int = TEXT_WIDTH_4B) -> Any:
    return without_weights(klein_config(width, blocks, text_width))


def tiny_klein(text_width: int = 3 * TEXT_WIDTH) -> Any:
    model = small_patcher(klein_config(HEAD_WIDTH, (1, 2), text_width), torch.float32)
    model.set_attachments(LARGEST_AREA, TINY_SHEET_AREA)
    return model


def tiny_klein_text_encoder(kind: str = KLEIN.text_encoder) -> Any:
    """With the real tokenizer, and as deep as the last layer that klein reads."""
    config = {"hidden_size": TEXT_WIDTH, "intermediate_size": 32, "num_hidden_layers": 28}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1}
    tokenizer = flux.KleinTokenizer if kind == KLEIN.text_encoder else flux.KleinTokenizer8B
    return small_text_encoder(tokenizer, flux.klein_te(model_type=kind), {f"{kind}_model_config": config}, {})


def vae_config(width: int = 128, widening: tuple[int, ...] = (1, 2, 4, 4), depth: int = 2) -> dict[str, Any]:
    """By default, the published one's."""
    channels = LATENT_CHANNELS // 4  # before two by two latents are packed into one
    levels = {"ch": width, "ch_mult": widening, "num_res_blocks": depth, "attn_resolutions": [], "resolution": 256}
    ends = {"in_channels": 3, "out_ch": 3, "z_channels": channels, "double_z": True, "batch_norm_latent": True}
    return {"ddconfig": levels | ends, "embed_dim": channels}


def bare_klein_vae() -> Any:
    return AutoencoderKL(**vae_config())


def tiny_klein_vae() -> Any:
    """The loader knows only the published width, so what it would find out is set here."""
    config = vae_config(32, (1, 1, 1, 1), depth=1)
    weights = randomised(AutoencoderKL(**config)).state_dict()
    vae = comfy.sd.VAE(weights, config={"params": config}, dtype=torch.float32)
    vae.latent_channels = LATENT_CHANNELS
    vae.downscale_ratio = vae.upscale_ratio = PIXELS_PER_TOKEN
    return vae
