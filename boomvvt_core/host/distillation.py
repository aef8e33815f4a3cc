"""Whether a model has a speed LoRA, and so may take few steps."""

import re
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from safetensors import SafetensorError, safe_open

from ..messages import listed
from .model_spec import ModelSpec

# "Lightning" and "turbo" are also things that a LoRA draws, so they count only as a name's last word.
SPEED_NAME = re.compile(
    r"lightx2v|distill|causvid|accvid|fusionx"
    r"|(?<!\d)(1[0-6]|[1-9])[-_ ]?steps?(?![a-z])"
    r"|(lightning|turbo)([-_ ](lora|v?\d[\d.]*|bf16|fp\d+))*$",
    re.IGNORECASE,
)
EXTENSION = re.compile(r"\.(safetensors|sft|gguf|ckpt|pt|pth)$", re.IGNORECASE)


@dataclass(frozen=True)
class Distillation:
    found: bool
    reason: str  # for the user. It may name their files


def names_speed(file_name: str) -> bool:
    return bool(SPEED_NAME.search(EXTENSION.sub("", PureWindowsPath(file_name).name)))


def find_distillation(
    model: Any, spec: ModelSpec, checkpoints: list[str], loras: dict[str, Path | None], merged: bool = False
) -> Distillation:
    """`checkpoints` and `loras` are the files that the graph loads for `model`.

    Distillation retrains how the timestep is read, and a style LoRA leaves that alone. But some speed LoRAs patch just
    the layers that a style LoRA does, and then only the name can tell.
    """
    from .loras import other_patches

    if merged:
        return Distillation(True, "Speed LoRA: merged in, as `distillation_merged` says.")
    for name in filter(names_speed, checkpoints):
        return Distillation(True, f"Speed LoRA: merged into {name}, by its name.")
    patched = [str(key).removeprefix("diffusion_model.") for key in other_patches(model)]
    if any(layer.startswith(spec.timestep_layers) for layer in patched):
        return Distillation(True, "Speed LoRA: yes, since a LoRA patches the timestep layers.")
    idle = [name for name, path in loras.items() if path and not _fits(path, model)]
    if patched or model.injections:
        for name in filter(names_speed, (name for name in loras if name not in idle)):
            return Distillation(True, f"Speed LoRA: {name}, by its name.")
    if idle:
        return Distillation(False, f"No speed LoRA: {listed(idle)} is for another model, and changes nothing here.")
    if patched or model.injections:
        return Distillation(
            False, "No speed LoRA: neither the layers nor the name of the loaded LoRA show it to be one."
        )
    return Distillation(False, "No speed LoRA is loaded.")


def _fits(lora: Path, model: Any) -> bool:
    """Whether core's loader finds any layer for it."""
    import comfy.lora

    known = comfy.lora.model_lora_keys_unet(model.model, {})
    try:
        with safe_open(lora, "numpy") as file:
            keys = file.keys()
    except SafetensorError:
        return True  # another format, which is not opened here
    return any(key[:end] in known for key in keys for end, character in enumerate(key) if character == ".")
