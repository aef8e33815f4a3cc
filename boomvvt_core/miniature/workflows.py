"""The shipped workflows with their model loaders swapped for the miniature one, and nothing else changed."""

import copy
from typing import Any

from ..host.catalogue import IMAGE_SPEED_LORA, VIDEO_SPEED_LORA

LOADER = "BoomVVTMiniatureLoader"
SWITCH = "BOOMVVT_MINIATURE"  # the environment variable that registers the loader
# A word in a published file's name, and the part that stands in for the file.
PARTS = {
    "qwen_image_edit": "image model",
    "qwen_2.5_vl": "image text encoder",
    "Wan2_2-Animate": "video model",
    "umt5": "video text encoder",
    "vae": "vae",
    "clip_vision": "clip vision",
}
SWAPPED = ("UNETLoader", "CLIPLoader", "VAELoader", "CLIPVisionLoader")
SPEED_LORAS = {IMAGE_SPEED_LORA.name: "image", VIDEO_SPEED_LORA.name: "video"}
TRAINED_LORAS = {
    "lora.safetensors": "try-on",
    "appearance-transfer_lora.safetensors": "appearance",
    "localization_lora.safetensors": "location",
}
LORAS = (*SPEED_LORAS, *TRAINED_LORAS)


def stand_in(lora: str) -> str:
    return f"miniature-{lora}"


def with_miniature_loaders(workflow: dict[str, Any]) -> dict[str, Any]:
    workflow = copy.deepcopy(workflow)
    for node in workflow["nodes"]:
        values = node.get("widgets_values") or []
        if node["type"] in SWAPPED:
            part = next(part for word, part in PARTS.items() if word in values[0])
            node.update(type=LOADER, widgets_values=[part], inputs=[], properties={})
        elif any(value in LORAS for value in values):
            node["widgets_values"] = [stand_in(v) if v in LORAS else v for v in values]
            node["properties"].pop("models", None)
    return workflow
