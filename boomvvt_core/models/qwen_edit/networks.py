"""Core's Qwen classes at any size: random, trained as the miniature, or with shapes alone."""

import re
from typing import Any

import comfy.ops
import comfy.supported_models
import torch
from comfy.ldm.qwen_image.model import FeedForward
from comfy.text_encoders import qwen_image

from ...host.identity import WEIGHT_FILES
from ...host.model_spec import LARGEST_AREA
from ...host.small_models import TEXT_WIDTH, randomised, small_patcher, small_text_encoder, without_weights
from ..tiny.parts import TINY_HEADS, TINY_SHEET_AREA, TINY_WIDTH, VOCABULARY, load_part, set_files

AS_2511 = {"image_model": "qwen_image", "default_ref_method": "index_timestep_zero"}
SMALL_TEXT = {
    "hidden_size": TEXT_WIDTH,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "num_key_value_heads": 1,
}


def tiny_image_model(trained: bool = True, dtype: torch.dtype = torch.float32) -> Any:
    def feed_forward(times: int) -> torch.nn.Module:
        return randomised(FeedForward(TINY_WIDTH, mult=times, dtype=dtype, operations=comfy.ops.disable_weight_init))

    model = small_qwen(4, TINY_HEADS, (8, 12, 12), dtype)
    model.set_attachments(LARGEST_AREA, TINY_SHEET_AREA)
    for block in model.model.diffusion_model.transformer_blocks:
        block.img_mlp = feed_forward(2)
        block.txt_mlp = feed_forward(1)
    if trained:
        load_part(model.model.diffusion_model, "image-model")
        model.set_attachments(WEIGHT_FILES, set_files())
    return model


def tiny_image_text_encoder(trained: bool = True) -> Any:
    encoder = small_qwen_vl(_Keywords, _KeywordEncoder, {"vocab_size": 64})
    if trained:
        load_part(encoder.cond_stage_model, "image-text-encoder")
    return encoder


class _Keywords:
    """Five tokens in place of hundreds: the first word of each kind in the VOCABULARY. It sees no pictures."""

    def __init__(self, **_: Any) -> None:
        pass

    def tokenize_with_weights(self, text: str, *_: Any, **__: Any) -> dict[str, Any]:
        written = re.findall(r"[a-z]+", text.lower())
        tokens = []
        first = 0
        for words in VOCABULARY:
            tokens.append((first + next((1 + words.index(word) for word in written if word in words), 0), 1.0))
            first += 1 + len(words)
        return {"qwen25_7b": [tokens]}


class _KeywordEncoder(qwen_image.QwenImageTEModel):
    def encode_token_weights(self, tokens: dict[str, Any]) -> Any:
        return super().encode_token_weights(tokens, template_end=0)


def small_qwen(layers: int, heads: int, rope_axes: tuple[int, int, int], dtype: torch.dtype = torch.float32) -> Any:
    config = comfy.supported_models.QwenImage(
        AS_2511
        | {"joint_attention_dim": TEXT_WIDTH, "num_layers": layers}
        | {"num_attention_heads": heads, "attention_head_dim": sum(rope_axes), "axes_dims_rope": rope_axes}
    )
    return small_patcher(config, dtype)


def small_qwen_vl(tokenizer: Any, network: Any, config: dict[str, int]) -> Any:
    from comfy.text_encoders import qwen_vl as module

    # The vision tower's size is hard-coded, so its constructor is swapped while the encoder is built.
    tower = module.Qwen2VLVisionTransformer
    small = {"intermediate_size": 32, "num_heads": 2, "num_layers": 1}
    module.Qwen2VLVisionTransformer = lambda hidden_size, **rest: tower(hidden_size=32, **small, **rest)
    try:
        return small_text_encoder(tokenizer, network, {"qwen25_7b_model_config": SMALL_TEXT | config}, {})
    finally:
        module.Qwen2VLVisionTransformer = tower


def bare_qwen(layers: int) -> Any:
    return without_weights(comfy.supported_models.QwenImage(AS_2511 | {"num_layers": layers}))
