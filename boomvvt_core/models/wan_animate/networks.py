"""Core's Wan-Animate classes at any size: random, trained as the miniature, or with shapes alone."""

from typing import Any

import comfy.clip_vision
import comfy.supported_models
import torch

from ...host.identity import WEIGHT_FILES
from ...host.model_spec import LARGEST_AREA
from ...host.small_models import TEXT_WIDTH, randomised, small_patcher, without_weights
from ..tiny.parts import TINY_HEADS, TINY_WIDTH, TINY_WINDOW_AREA, load_part, set_files
from ..wan_base.spec import WanSizes


def tiny_video_model(trained: bool = True, dtype: torch.dtype = torch.float32) -> Any:
    model = small_animate(TINY_WIDTH, TINY_HEADS, dtype=dtype)
    model.set_attachments(LARGEST_AREA, TINY_WINDOW_AREA)
    if trained:
        load_part(model.model.diffusion_model, "video-model")
        model.set_attachments(WEIGHT_FILES, set_files())
    return model


def small_animate(width: int, heads: int, with_faces: bool = False, dtype: torch.dtype = torch.float32) -> Any:
    """The two face encoders have a fixed 35M parameters, and cost seconds a frame."""
    config = comfy.supported_models.WAN22_Animate(
        {"image_model": "wan2.1", "model_type": "animate", "in_dim": 36, "text_dim": TEXT_WIDTH}
        | {"dim": width, "ffn_dim": 2 * width, "num_heads": heads}
        | {"num_layers": 5}  # a face adapter goes with every fifth layer
    )
    return small_patcher(config, dtype, without=() if with_faces else ("motion_encoder", "face_encoder"))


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
    config = {"model_type": "animate", "in_dim": 36} | sizes.as_config
    return without_weights(comfy.supported_models.WAN22_Animate(config))
