"""Putting BooM-VVT's LoRAs on a model, and reading back what is on one."""

import uuid
from dataclasses import dataclass
from typing import Any

import comfy.lora

from ..video.layout import Layout
from .kinds import Kind, check_model, layers_of
from .lora_keys import LoraFile, convert

ATTACHMENT = "boomvvt.loras"


@dataclass(frozen=True)
class _Ours:
    patches: tuple[Any, ...] = ()
    layout: Layout | None = None


def apply_loras(model: Any, kind: Kind, loras: list[tuple[LoraFile, float]], layout: Layout | None = None) -> Any:
    """A clone with each LoRA at its strength. Weights are never edited in place, so fp8 and GGUF models work too."""
    check_model(kind, model)
    layers = layers_of(model)
    patched, added = model.clone(), list(_ours(model).patches)
    for lora, strength in loras:
        for weights in convert(lora, layers, kind.name):
            patches = comfy.lora.load_lora(weights, comfy.lora.model_lora_keys_unet(model.model, {}))
            if strength:
                patched.add_patches(patches, strength)
                added += patches.values()
    patched.set_attachments(ATTACHMENT, _Ours(tuple(added), layout))
    return patched


def lora_layout(model: Any) -> Layout | None:
    return _ours(model).layout


def without_our_loras(model: Any) -> Any:
    if not _ours(model).patches:
        return model
    bare = model.clone()
    bare.patches, bare.patches_uuid = _other_patches(model), uuid.uuid4()
    bare.remove_attachments(ATTACHMENT)
    return bare


def is_distilled(model: Any, steps: int, merged: bool, named: bool) -> bool:
    """Another loader's LoRA counts if it is `named` as a speed LoRA, or if the user has set the steps to suit it."""
    return merged or bool((_other_patches(model) or model.injections) and (named or steps))


def _ours(model: Any) -> _Ours:
    return model.get_attachment(ATTACHMENT) or _Ours()


def _other_patches(model: Any) -> dict[str, list[Any]]:
    ours = {id(patch) for patch in _ours(model).patches}
    others = {key: [entry for entry in entries if id(entry[1]) not in ours] for key, entries in model.patches.items()}
    return {key: entries for key, entries in others.items() if entries}
