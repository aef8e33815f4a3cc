"""What tells one set of models from another, so that cached work is reused only under the same ones."""

import uuid
from typing import Any

import comfy.cli_args
import comfy.ldm.modules.attention
import comfyui_version
import torch

from ..cache.keys import key_of

SAMPLES = 64  # of each tensor
WEIGHT_FILES = "boomvvt.weight_files"  # on a MODEL whose files no loader node names


def unknown_origin() -> str:
    """Work is then reused only by the very same objects."""
    return uuid.uuid4().hex


def identity_of(origin: Any, model: Any, text_encoder: Any, vae: Any) -> str:
    """`origin` names the files and settings that the models came from. The rest is read from the models."""
    patches = [
        {key: _sampled(patcher.patches[key]) for key in sorted(patcher.patches, key=str)}
        for patcher in (model, text_encoder.patcher)
    ]
    precision = model.model.get_dtype(), model.model.manual_cast_dtype, vae.vae_dtype, model.load_device.type
    # A run spoiled by Sage attention or --fast must not come back once that is switched off.
    kernels = comfy.ldm.modules.attention.optimized_attention.__name__, sorted(map(str, comfy.cli_args.args.fast or ()))
    files = model.get_attachment(WEIGHT_FILES)
    return key_of(origin, files, patches, str(precision), kernels, comfyui_version.__version__, str(torch.__version__))


def _sampled(patch: Any) -> Any:
    """A LoRA's weights and strength, whichever node put it on."""
    if type(patch) is torch.Tensor:
        return patch.flatten()[:: patch.numel() // SAMPLES + 1].float().cpu().numpy()
    if isinstance(patch, list | tuple):
        return [_sampled(part) for part in patch]
    if hasattr(patch, "weights"):
        return _sampled(patch.weights)
    return patch if isinstance(patch, str | int | float) else type(patch).__name__
