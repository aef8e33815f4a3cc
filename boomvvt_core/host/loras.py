"""Putting BooM-VVT's LoRAs on a model, and reading back what is on one."""

import uuid
from dataclasses import dataclass
from typing import Any

import comfy.lora

from .lora_keys import LoraFile, convert
from .model_spec import ModelSpec, check_model, layers_of

ATTACHMENT = "boomvvt.loras"


@dataclass(frozen=True)
class _Ours:
    patches: tuple[Any, ...] = ()
    layout: Any = None  # how they expect the inputs, in a form that their model knows


def apply_loras(model: Any, spec: ModelSpec, loras: list[tuple[LoraFile, float]], layout: Any = None) -> Any:
    """A clone with each LoRA at its strength. Weights are never edited in place, so fp8 and GGUF models work too."""
    check_model(spec, model)
    layers = layers_of(model)
    patched = model.clone()
    added = list(_ours(model).patches)
    for lora, strength in loras:
        for weights in convert(lora, layers, spec.name):
            patches = comfy.lora.load_lora(weights, comfy.lora.model_lora_keys_unet(model.model, {}))
            if strength:
                patched.add_patches(patches, strength)
                added += patches.values()
    patched.set_attachments(ATTACHMENT, _Ours(tuple(added), layout))
    return patched


def lora_layout(model: Any) -> Any:
    return _ours(model).layout


def has_our_loras(model: Any) -> bool:
    return bool(_ours(model).patches)


def without_our_loras(model: Any) -> Any:
    if not has_our_loras(model):
        return model
    bare = model.clone()
    bare.patches = other_patches(model)
    bare.patches_uuid = uuid.uuid4()
    bare.remove_attachments(ATTACHMENT)
    return bare


def _ours(model: Any) -> _Ours:
    return model.get_attachment(ATTACHMENT) or _Ours()


def other_patches(model: Any) -> dict[str, list[Any]]:
    ours = {id(patch) for patch in _ours(model).patches}
    others = {key: [entry for entry in entries if id(entry[1]) not in ours] for key, entries in model.patches.items()}
    return {key: entries for key, entries in others.items() if entries}
