"""The miniature set: small models of ComfyUI's real classes, trained on a drawn world."""

import re
from typing import Any

import comfy.latent_formats
import comfy.ldm.wan.vae
import comfy.model_management
import comfy.ops
import comfy.sd
import torch
from comfy.ldm.qwen_image.model import FeedForward
from comfy.text_encoders import qwen_image
from safetensors.torch import load_file, save

from . import limits, small
from .loading import with_speed_lora
from .lora_keys import Weights
from .miniature_files import VOCABULARY, file_of, set_files
from .qwen import ImageModels
from .wan import VideoModels

WIDTH, HEADS = 128, 4
LATENT_FORMAT = comfy.latent_formats.Wan21()  # of both models
IN_TIME = [False, True, True]  # the levels of the encoder that halve time, and of the decoder that double it


def image_models() -> ImageModels:
    return ImageModels(with_speed_lora(image_model(), speed_lora("image")), image_text_encoder(), vae(), set_files())


def video_models() -> VideoModels:
    model = with_speed_lora(video_model(), speed_lora("video"))
    return VideoModels(model, video_text_encoder(), vae(), small.clip_vision(), set_files())


def speed_lora(model: str) -> Weights:
    """The miniatures need no distillation, so the LoRA that stands in for it changes nothing."""
    layer = "diffusion_model." + ("blocks.0.self_attn.q" if model == "video" else "transformer_blocks.0.attn.to_q")
    return {f"{layer}.lora_A.weight": torch.zeros(1, WIDTH), f"{layer}.lora_B.weight": torch.zeros(WIDTH, 1)}


def video_model(trained: bool = True, dtype: torch.dtype = torch.float32) -> Any:
    model = small.animate(WIDTH, HEADS, dtype=dtype)
    model.set_attachments(limits.ATTACHMENT, limits.MINIATURE_VIDEO)
    if trained:
        _load(model.model.diffusion_model, "video-model")
    return model


def image_model(trained: bool = True, dtype: torch.dtype = torch.float32) -> Any:
    model = small.qwen(4, HEADS, (8, 12, 12), dtype)
    model.set_attachments(limits.ATTACHMENT, limits.MINIATURE_IMAGE)
    for block in model.model.diffusion_model.transformer_blocks:
        block.img_mlp, block.txt_mlp = (
            small.randomised(FeedForward(WIDTH, mult=times, dtype=dtype, operations=comfy.ops.disable_weight_init))
            for times in (2, 1)
        )
    if trained:
        _load(model.model.diffusion_model, "image-model")
    return model


def vae(trained: bool = True) -> Any:
    """Qwen's VAE has the same architecture as Wan's, so this one serves both."""
    parts = comfy.ldm.wan.vae
    wrapper = comfy.sd.VAE(parts.WanVAE(4, 16, temperal_downsample=IN_TIME).state_dict(), dtype=torch.float32)
    # The loader's depth is fixed, and would spend nearly all of a CPU's time at full resolution.
    network = wrapper.first_stage_model
    network.encoder = parts.Encoder3d(24, 32, 3, [1, 1, 1, 1], 0, [], IN_TIME)
    network.decoder = parts.Decoder3d(8, 16, 3, [1, 1, 2, 4], 0, [], IN_TIME)
    comfy.model_management.archive_model_dtypes(small.randomised(network))
    if trained:
        _load(network, "vae")
    return wrapper


def video_text_encoder() -> Any:
    """Left random: the video model has one prompt, and gives it no weight."""
    return small.umt5(padded_to=1)


def image_text_encoder(trained: bool = True) -> Any:
    encoder = small.qwen_vl(_Keywords, _KeywordEncoder, {"vocab_size": 64})
    if trained:
        _load(encoder.cond_stage_model, "image-text-encoder")
    return encoder


class _Keywords:
    """Five tokens in place of hundreds: the first word of each kind in the VOCABULARY. It sees no pictures."""

    def __init__(self, **_: Any) -> None:
        pass

    def tokenize_with_weights(self, text: str, *_: Any, **__: Any) -> dict[str, Any]:
        written, tokens, first = re.findall(r"[a-z]+", text.lower()), [], 0
        for words in VOCABULARY:
            tokens.append((first + next((1 + words.index(word) for word in written if word in words), 0), 1.0))
            first += 1 + len(words)
        return {"qwen25_7b": [tokens]}


class _KeywordEncoder(qwen_image.QwenImageTEModel):
    def encode_token_weights(self, tokens: dict[str, Any]) -> Any:
        return super().encode_token_weights(tokens, template_end=0)


def packed(network: torch.nn.Module) -> bytes:
    """Half precision, and without the tensors that are all zero."""
    return save({name: weight.half().contiguous() for name, weight in network.state_dict().items() if weight.any()})


def _load(network: torch.nn.Module, part: str) -> None:
    zeros = {name: torch.zeros_like(weight) for name, weight in network.state_dict().items()}
    network.load_state_dict(zeros | load_file(file_of(part)))
