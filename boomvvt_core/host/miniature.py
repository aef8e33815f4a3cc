"""Small models of ComfyUI's real classes, with seeded random weights. They show the plumbing, not a garment."""

import io
from functools import partial
from typing import Any

import comfy.clip_vision
import comfy.ldm.wan.vae
import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.supported_models
import comfy.supported_models_base
import sentencepiece
import torch
from comfy.text_encoders import qwen_image, qwen_vl, wan

from ..video.recipe import VIDEO_PROMPT
from . import limits
from .loading import with_speed_lora
from .lora_keys import Weights
from .qwen import ImageModels
from .wan import VideoModels

TEXT_WIDTH = 32


def image_models() -> ImageModels:
    model = image_model()
    return ImageModels(with_speed_lora(model, lora(model, 0)), image_text_encoder(), vae())


def video_models() -> VideoModels:
    model = video_model()
    return VideoModels(with_speed_lora(model, lora(model, 0)), video_text_encoder(), vae(), clip_vision())


def video_model(with_faces: bool = False) -> Any:
    """The two face encoders have a fixed 35M parameters, and cost seconds a frame."""
    config = comfy.supported_models.WAN22_Animate(
        {"image_model": "wan2.1", "model_type": "animate", "in_dim": 36, "text_dim": TEXT_WIDTH}
        | {"dim": 48, "ffn_dim": 96, "num_heads": 2, "num_layers": 5}  # a face adapter goes with every fifth layer
    )
    patcher = _patcher(config, without=() if with_faces else ("motion_encoder", "face_encoder"))
    patcher.set_attachments(limits.ATTACHMENT, limits.Limits(limits.MINIATURE.largest_area, faces=with_faces))
    return patcher


def image_model() -> Any:
    config = comfy.supported_models.QwenImage(
        {"image_model": "qwen_image", "joint_attention_dim": TEXT_WIDTH, "num_layers": 2}
        | {"num_attention_heads": 2, "attention_head_dim": 16, "axes_dims_rope": (4, 6, 6)}
    )
    patcher = _patcher(config)
    patcher.set_attachments(limits.ATTACHMENT, limits.MINIATURE)
    return patcher


def vae() -> Any:
    """Qwen's VAE has the same architecture as Wan's, so this one serves both."""
    network = comfy.ldm.wan.vae.WanVAE(dim=4, z_dim=16, temperal_downsample=[False, True, True])
    return comfy.sd.VAE(sd=_randomised(network).state_dict())


def video_text_encoder() -> Any:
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
    tokenizer_data = {"spiece_model": vocabulary.getvalue()}
    return _text_encoder(wan.WanT5Tokenizer, wan.te(), {"umt5xxl_model_config": config}, tokenizer_data)


def image_text_encoder() -> Any:
    config = {"hidden_size": TEXT_WIDTH, "intermediate_size": 64, "num_hidden_layers": 1}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1}
    # The vision tower's size is hard-coded, so its constructor is swapped while the encoder is built.
    tower = qwen_vl.Qwen2VLVisionTransformer
    small = partial(tower, hidden_size=32, intermediate_size=32, num_heads=2, num_layers=1)
    qwen_vl.Qwen2VLVisionTransformer = lambda hidden_size, **rest: small(**rest)
    try:
        return _text_encoder(qwen_image.QwenImageTokenizer, qwen_image.te(), {"qwen25_7b_model_config": config}, {})
    finally:
        qwen_vl.Qwen2VLVisionTransformer = tower


def clip_vision() -> Any:
    """The width stays 1280, which Wan's image projection is fixed to."""
    model = comfy.clip_vision.ClipVisionModel(
        {"model_type": "clip_vision_model", "hidden_size": 1280, "intermediate_size": 16, "hidden_act": "gelu"}
        | {"num_attention_heads": 16, "num_hidden_layers": 2, "projection_dim": 16}
        | {"num_channels": 3, "image_size": 28, "patch_size": 14}
    )
    _randomised(model.model)
    return model


def lora(model: Any, seed: int, rank: int = 2) -> Weights:
    """On the attention's projections, in ComfyUI's own key dialect."""
    generator = torch.Generator().manual_seed(seed)
    weights = {}
    for name, layer in model.model.named_modules():
        if name.endswith(("self_attn.q", "self_attn.v", "attn.to_q", "attn.to_v")):
            weights[f"{name}.lora_A.weight"] = 0.1 * torch.randn(rank, layer.in_features, generator=generator)
            weights[f"{name}.lora_B.weight"] = 0.1 * torch.randn(layer.out_features, rank, generator=generator)
    return weights


def _patcher(config: Any, without: tuple[str, ...] = ()) -> Any:
    config.set_inference_dtype(torch.float32, None)
    model = config.get_model({})
    for name in without:
        delattr(model.diffusion_model, name)
    _randomised(model.diffusion_model)
    devices = comfy.model_management.get_torch_device(), comfy.model_management.unet_offload_device()
    return comfy.model_patcher.ModelPatcher(model, *devices)


def _text_encoder(tokenizer: Any, network: Any, options: dict[str, Any], tokenizer_data: dict[str, Any]) -> Any:
    target = comfy.supported_models_base.ClipTarget(tokenizer, network)
    options = {**options, "dtype": torch.float32, "load_device": torch.device("cpu")}
    encoder = comfy.sd.CLIP(target, tokenizer_data=tokenizer_data, model_options=options, disable_dynamic=True)
    _randomised(encoder.cond_stage_model)
    return encoder


@torch.no_grad()
def _randomised(network: torch.nn.Module) -> torch.nn.Module:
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
