"""ComfyUI's real model classes at small sizes, with seeded random weights."""

import io
from typing import Any

import comfy.clip_vision
import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.supported_models
import comfy.supported_models_base
import sentencepiece
import torch
from comfy.text_encoders import wan

from ..video.recipe import VIDEO_PROMPT

TEXT_WIDTH = 32
QWEN_TEXT = {"hidden_size": TEXT_WIDTH, "intermediate_size": 64, "num_hidden_layers": 1}
QWEN_TEXT |= {"num_attention_heads": 1, "num_key_value_heads": 1}


def animate(width: int, heads: int, with_faces: bool = False, dtype: torch.dtype = torch.float32) -> Any:
    """The two face encoders have a fixed 35M parameters, and cost seconds a frame."""
    config = comfy.supported_models.WAN22_Animate(
        {"image_model": "wan2.1", "model_type": "animate", "in_dim": 36, "text_dim": TEXT_WIDTH}
        | {"dim": width, "ffn_dim": 2 * width, "num_heads": heads}
        | {"num_layers": 5}  # a face adapter goes with every fifth layer
    )
    return _patcher(config, dtype, without=() if with_faces else ("motion_encoder", "face_encoder"))


def qwen(layers: int, heads: int, rope_axes: tuple[int, int, int], dtype: torch.dtype = torch.float32) -> Any:
    config = comfy.supported_models.QwenImage(
        {"image_model": "qwen_image", "joint_attention_dim": TEXT_WIDTH, "num_layers": layers}
        | {"num_attention_heads": heads, "attention_head_dim": sum(rope_axes), "axes_dims_rope": rope_axes}
    )
    return _patcher(config, dtype)


def umt5(padded_to: int = 512) -> Any:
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
    config = {"d_model": TEXT_WIDTH, "d_ff": 64, "d_kv": 16, "num_heads": 2, "num_layers": 1, "vocab_size": 64}
    tokenizer_data = {"spiece_model": vocabulary.getvalue(), "umt5xxl_min_length": padded_to}
    return text_encoder(wan.WanT5Tokenizer, wan.te(), {"umt5xxl_model_config": config}, tokenizer_data)


def qwen_vl(tokenizer: Any, network: Any, config: dict[str, int]) -> Any:
    from comfy.text_encoders import qwen_vl as module

    # The vision tower's size is hard-coded, so its constructor is swapped while the encoder is built.
    tower, small = module.Qwen2VLVisionTransformer, {"intermediate_size": 32, "num_heads": 2, "num_layers": 1}
    module.Qwen2VLVisionTransformer = lambda hidden_size, **rest: tower(hidden_size=32, **small, **rest)
    try:
        return text_encoder(tokenizer, network, {"qwen25_7b_model_config": QWEN_TEXT | config}, {})
    finally:
        module.Qwen2VLVisionTransformer = tower


def clip_vision() -> Any:
    """The width stays 1280, which Wan's image projection is fixed to."""
    model = comfy.clip_vision.ClipVisionModel(
        {"model_type": "clip_vision_model", "hidden_size": 1280, "intermediate_size": 16, "hidden_act": "gelu"}
        | {"num_attention_heads": 16, "num_hidden_layers": 2, "projection_dim": 16}
        | {"num_channels": 3, "image_size": 28, "patch_size": 14}
    )
    randomised(model.model)
    return model


def text_encoder(tokenizer: Any, network: Any, options: dict[str, Any], tokenizer_data: dict[str, Any]) -> Any:
    target = comfy.supported_models_base.ClipTarget(tokenizer, network)
    options = {**options, "dtype": torch.float32, "load_device": torch.device("cpu")}
    encoder = comfy.sd.CLIP(target, tokenizer_data=tokenizer_data, model_options=options, disable_dynamic=True)
    randomised(encoder.cond_stage_model)
    return encoder


@torch.no_grad()
def randomised(network: torch.nn.Module) -> torch.nn.Module:
    """ComfyUI's layers leave their weights uninitialised."""
    generator = torch.Generator().manual_seed(0)
    for name, weight in network.named_parameters():
        if name.endswith("bias"):
            weight.zero_()
        elif weight.ndim <= 1 or name.endswith("gamma"):
            weight.fill_(1)
        else:
            weight.copy_(torch.randn(weight.shape, generator=generator) / weight[0].numel() ** 0.5)
    return network


def _patcher(config: Any, dtype: torch.dtype, without: tuple[str, ...] = ()) -> Any:
    config.set_inference_dtype(dtype, None)
    model = config.get_model({})
    for name in without:
        delattr(model.diffusion_model, name)
    randomised(model.diffusion_model)
    devices = comfy.model_management.get_torch_device(), comfy.model_management.unet_offload_device()
    return comfy.model_patcher.ModelPatcher(model, *devices)
