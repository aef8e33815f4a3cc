"""Models of core's classes with random weights and the real tokenizers, so that every input shows in the output."""

import torch
from comfy.text_encoders import qwen_image

from boomvvt_core.host.loading import with_speed_lora
from boomvvt_core.host.model_spec import LARGEST_AREA
from boomvvt_core.models.qwen_edit.components import QwenComponents
from boomvvt_core.models.qwen_edit.networks import small_qwen, small_qwen_vl
from boomvvt_core.models.tiny.parts import TINY_SHEET_AREA
from boomvvt_core.models.wan_animate.components import WanComponents
from boomvvt_core.models.wan_animate.networks import small_animate, small_clip_vision
from boomvvt_core.models.wan_base.networks import random_vae, small_umt5
from boomvvt_core.models.wan_base.spec import SMALL_WAN


def image_models():
    model = image_model()
    text_encoder = small_qwen_vl(qwen_image.QwenImageTokenizer, qwen_image.te(), {})
    return QwenComponents(with_speed_lora(model, lora(model, 0)), text_encoder, vae())


def video_models():
    model = video_model()
    return WanComponents(with_speed_lora(model, lora(model, 0)), small_umt5(), vae(), small_clip_vision())


def video_model(with_faces=False):
    model = small_animate(48, 2, with_faces)
    model.set_attachments(LARGEST_AREA, 96 * 128)
    return model


def image_model():
    model = small_qwen(2, 2, (4, 6, 6))
    model.set_attachments(LARGEST_AREA, TINY_SHEET_AREA)
    return model


def vae():
    return random_vae(SMALL_WAN)


def lora(model, seed, rank=2):
    """On the attention's projections, in ComfyUI's own key dialect."""
    generator = torch.Generator().manual_seed(seed)
    weights = {}
    for name, layer in model.model.named_modules():
        if name.endswith(("self_attn.q", "self_attn.v", "attn.to_q", "attn.to_v")):
            weights[f"{name}.lora_A.weight"] = 0.1 * torch.randn(rank, layer.in_features, generator=generator)
            weights[f"{name}.lora_B.weight"] = 0.1 * torch.randn(layer.out_features, rank, generator=generator)
    return weights
