"""Loading the full-size models for the command line, through the same calls as core's loader nodes."""

import gc
from pathlib import Path
from typing import Any

import comfy.clip_vision
import comfy.memory_management
import comfy.model_management
import comfy.sd
import comfy.utils
import comfy_aimdo.model_vbar
import torch

from ..errors import Refusal
from ..kept.keys import key_of
from .qwen import ImageModels
from .wan import VideoModels

SAM_MEMORY = 6 * 2**30


def load_image_models(model: Path | None, text_encoder: Path, vae: Path, speed_lora: Path | None) -> ImageModels:
    origin, encoder = key_of(model, text_encoder, vae), _text_encoder(text_encoder, comfy.sd.CLIPType.QWEN_IMAGE)
    return ImageModels(load_diffusion_model(model, speed_lora), encoder, load_vae(vae), origin)


def load_video_models(
    model: Path | None, text_encoder: Path, vae: Path, clip_vision: Path, speed_lora: Path | None
) -> VideoModels:
    vision = comfy.clip_vision.load(str(clip_vision))
    if vision is None:
        raise Refusal(f"{clip_vision} is not a CLIP vision model. Delete it and download it again.")
    origin, encoder = key_of(model, text_encoder, vae, clip_vision), _text_encoder(text_encoder, comfy.sd.CLIPType.WAN)
    return VideoModels(load_diffusion_model(model, speed_lora), encoder, load_vae(vae), vision, origin)


def load_for_training(path: Path, dtype: torch.dtype) -> Any:
    return comfy.sd.load_diffusion_model(str(path), {"dtype": dtype}, disable_dynamic=True)


def with_speed_lora(model: Any, weights: dict[str, torch.Tensor]) -> Any:
    return comfy.sd.load_lora_for_models(model, None, weights, 1, 0)[0]


def release_models() -> None:
    """After the last reference to a stage's models is gone, so that the next stage has the memory."""
    if has_dynamic_vram():  # as ComfyUI's execution.py does after every node
        comfy.model_management.reset_cast_buffers()
        comfy_aimdo.model_vbar.vbars_reset_watermark_limits()
    gc.collect()
    comfy.model_management.cleanup_models()
    comfy.model_management.soft_empty_cache()


def unload_models() -> None:
    """From the card, even those that are still referred to."""
    comfy.model_management.unload_all_models()
    release_models()


def has_dynamic_vram() -> bool:
    return comfy.memory_management.aimdo_enabled


def torch_device() -> torch.device:
    return comfy.model_management.get_torch_device()


def device_with_room() -> torch.device:
    """For the networks that ComfyUI does not manage: DWPose and SAM."""
    device = torch_device()
    comfy.model_management.free_memory(SAM_MEMORY, device)
    return device


def load_diffusion_model(path: Path | None, speed_lora: Path | None = None) -> Any:
    if path is None:
        return None
    model = comfy.sd.load_diffusion_model(str(path))
    return with_speed_lora(model, comfy.utils.load_torch_file(str(speed_lora))) if speed_lora else model


def _text_encoder(path: Path, clip_type: Any) -> Any:
    return comfy.sd.load_clip([str(path)], clip_type=clip_type)


def load_vae(path: Path) -> Any:
    return comfy.sd.VAE(sd=comfy.utils.load_torch_file(str(path)))
