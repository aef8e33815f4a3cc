"""Loading models outside a graph, through the same calls as core's loader nodes."""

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

from ..errors import UserError


def load_diffusion_model(path: Path, speed_lora: Path | None = None, strength: float = 1) -> Any:
    model = comfy.sd.load_diffusion_model(str(path))
    return with_speed_lora(model, comfy.utils.load_torch_file(str(speed_lora)), strength) if speed_lora else model


def load_text_encoder(path: Path, clip_type: str) -> Any:
    return comfy.sd.load_clip([str(path)], clip_type=comfy.sd.CLIPType[clip_type.upper()])


def load_clip_vision(path: Path) -> Any:
    clip_vision = comfy.clip_vision.load(str(path))
    if clip_vision is None:
        raise UserError(f"{path} is not a CLIP vision model. Delete it and download it again.")
    return clip_vision


def load_vae(path: Path) -> Any:
    return comfy.sd.VAE(sd=comfy.utils.load_torch_file(str(path)))


def load_for_training(path: Path, dtype: torch.dtype) -> Any:
    return comfy.sd.load_diffusion_model(str(path), {"dtype": dtype}, disable_dynamic=True)


def with_speed_lora(model: Any, weights: dict[str, torch.Tensor], strength: float = 1) -> Any:
    return comfy.sd.load_lora_for_models(model, None, weights, strength, 0)[0]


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
