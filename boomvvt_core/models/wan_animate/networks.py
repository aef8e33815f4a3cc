"""Core's Wan classes at any size: random, trained as the miniature, or with shapes alone."""

import io
from typing import Any

import comfy.clip_vision
import comfy.ldm.wan.vae
import comfy.sd
import comfy.supported_models
import sentencepiece
import torch
from comfy.text_encoders import wan

from ...host.identity import WEIGHT_FILES
from ...host.model_spec import LARGEST_AREA
from ...host.small_models import TEXT_WIDTH, randomised, small_patcher, small_text_encoder, without_weights
from ..tiny.parts import TINY_HEADS, TINY_WIDTH, load_part, set_files
from .spec import TINY_WINDOW_AREA, VIDEO_PROMPT, WanSizes


def tiny_video_model(trained: bool = True, dtype: torch.dtype = torch.float32) -> Any:
    model = small_animate(TINY_WIDTH, TINY_HEADS, dtype=dtype)
    model.set_attachments(LARGEST_AREA, TINY_WINDOW_AREA)
    if trained:
        load_part(model.model.diffusion_model, "video-model")
        model.set_attachments(WEIGHT_FILES, set_files())
    return model


def tiny_video_text_encoder() -> Any:
    """Left random: the video model has one prompt, and gives it no weight."""
    return small_umt5(padded_to=1)


def small_animate(width: int, heads: int, with_faces: bool = False, dtype: torch.dtype = torch.float32) -> Any:
    """The two face encoders have a fixed 35M parameters, and cost seconds a frame."""
    config = comfy.supported_models.WAN22_Animate(
        {"image_model": "wan2.1", "model_type": "animate", "in_dim": 36, "text_dim": TEXT_WIDTH}
        | {"dim": width, "ffn_dim": 2 * width, "num_heads": heads}
        | {"num_layers": 5}  # a face adapter goes with every fifth layer
    )
    return small_patcher(config, dtype, without=() if with_faces else ("motion_encoder", "face_encoder"))


def small_vocabulary() -> bytes:
    """A SentencePiece model."""
    vocabulary = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([VIDEO_PROMPT, "abcdefghijklmnopqrstuvwxyz"]),
        model_writer=vocabulary,
        model_type="char",
        vocab_size=64,
        minloglevel=2,
        pad_id=0,  # these four as in umT5
        eos_id=1,
        unk_id=2,
        bos_id=-1,
    )
    return vocabulary.getvalue()


def small_umt5(padded_to: int = 512) -> Any:
    config = {"d_model": TEXT_WIDTH, "d_ff": 64, "d_kv": 16, "num_heads": 2, "num_layers": 1, "vocab_size": 64}
    tokenizer_data = {"spiece_model": small_vocabulary(), "umt5xxl_min_length": padded_to}
    return small_text_encoder(wan.WanT5Tokenizer, wan.te(), {"umt5xxl_model_config": config}, tokenizer_data)


def small_clip_vision() -> Any:
    """The width stays 1280, which Wan's image projection is fixed to."""
    model = comfy.clip_vision.ClipVisionModel(
        {"model_type": "clip_vision_model", "hidden_size": 1280, "intermediate_size": 16, "hidden_act": "gelu"}
        | {"num_attention_heads": 16, "num_hidden_layers": 2, "projection_dim": 16}
        | {"num_channels": 3, "image_size": 28, "patch_size": 14}
    )
    randomised(model.model)
    return model


def bare_animate(sizes: WanSizes) -> Any:
    config = {"model_type": "animate", "in_dim": 36, "num_heads": sizes.heads}
    config |= {"dim": sizes.width, "ffn_dim": sizes.feed_forward, "num_layers": sizes.layers}
    return without_weights(comfy.supported_models.WAN22_Animate(config))


def bare_vae(sizes: WanSizes) -> Any:
    return comfy.ldm.wan.vae.WanVAE(sizes.vae_width, 16, temperal_downsample=[False, True, True])


def random_vae(sizes: WanSizes) -> Any:
    return comfy.sd.VAE(sd=randomised(bare_vae(sizes)).state_dict())
