"""Core's umT5 and Wan VAE at any size: random, or with shapes alone."""

import io
from typing import Any

import comfy.ldm.wan.vae
import comfy.sd
import sentencepiece
from comfy.text_encoders import wan

from ...host.small_models import TEXT_WIDTH, randomised, small_text_encoder
from .spec import WanSizes

ALPHABETS = "视频中的人在做动作", "abcdefghijklmnopqrstuvwxyz"


def tiny_video_text_encoder() -> Any:
    """Left random: the miniature has one prompt, and gives it no weight."""
    return small_umt5(padded_to=1)


def small_vocabulary() -> bytes:
    """A SentencePiece model."""
    vocabulary = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(ALPHABETS),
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


def bare_vae(sizes: WanSizes) -> Any:
    return comfy.ldm.wan.vae.WanVAE(sizes.vae_width, 16, temperal_downsample=[False, True, True])


def random_vae(sizes: WanSizes) -> Any:
    return comfy.sd.VAE(sd=randomised(bare_vae(sizes)).state_dict())
