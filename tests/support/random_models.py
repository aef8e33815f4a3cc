"""Models of core's classes with random weights and the real tokenizers, so that every input shows in the output."""

import torch
from comfy.text_encoders import qwen_image

from boomvvt_core.host import limits, random_weights, small
from boomvvt_core.host.architectures import architectures
from boomvvt_core.host.loading import with_speed_lora
from boomvvt_core.host.qwen import ImageModels
from boomvvt_core.host.wan import VideoModels


def image_models():
    model, text_encoder = image_model(), small.qwen_vl(qwen_image.QwenImageTokenizer, qwen_image.te(), {})
    return ImageModels(with_speed_lora(model, lora(model, 0)), text_encoder, vae())


def video_models():
    model = video_model()
    return VideoModels(with_speed_lora(model, lora(model, 0)), small.umt5(), vae(), small.clip_vision())


def video_model(with_faces=False):
    model = small.animate(48, 2, with_faces)
    model.set_attachments(limits.ATTACHMENT, limits.Limits(96 * 128, faces=with_faces))
    return model


def image_model():
    model = small.qwen(2, 2, (4, 6, 6))
    model.set_attachments(limits.ATTACHMENT, limits.MINIATURE_IMAGE)
    return model


def vae():
    return random_weights.vae(architectures(small=True))


def lora(model, seed, rank=2):
    """On the attention's projections, in ComfyUI's own key dialect."""
    generator = torch.Generator().manual_seed(seed)
    weights = {}
    for name, layer in model.model.named_modules():
        if name.endswith(("self_attn.q", "self_attn.v", "attn.to_q", "attn.to_v")):
            weights[f"{name}.lora_A.weight"] = 0.1 * torch.randn(rank, layer.in_features, generator=generator)
            weights[f"{name}.lora_B.weight"] = 0.1 * torch.randn(layer.out_features, rank, generator=generator)
    return weights
