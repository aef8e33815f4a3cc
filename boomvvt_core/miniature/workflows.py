"""The shipped workflows with their model loaders swapped for the miniature one, and nothing else changed."""

import copy
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from ..models.presets import all_families
from ..models.qwen_edit.spec import IMAGE_SPEED_LORA
from ..models.tiny.parts import TINY_WIDTH, file_of
from ..models.wan_animate.spec import VIDEO_SPEED_LORA

LOADER = "BoomVVTMiniatureLoader"
STAND_INS = {file.name: each for family in all_families() for file, each in family.stand_ins.items()}
SWAPPED = ("UNETLoader", "CLIPLoader", "VAELoader", "CLIPVisionLoader")
SPEED_LORAS = {IMAGE_SPEED_LORA.name: "transformer_blocks.0.attn.to_q", VIDEO_SPEED_LORA.name: "blocks.0.self_attn.q"}
TRAINED_LORAS = {
    "lora.safetensors": "try-on",
    "appearance-transfer_lora.safetensors": "appearance",
    "localization_lora.safetensors": "location",
}
LORAS = (*SPEED_LORAS, *TRAINED_LORAS)


def stand_in(lora: str) -> str:
    return f"miniature-{lora}"


def write_stand_ins(folder: Path) -> None:
    """For the LoRAs that the workflows name. The miniatures need no speed LoRA, so theirs change nothing."""
    for name, layer in SPEED_LORAS.items():
        down = {f"diffusion_model.{layer}.lora_A.weight": torch.zeros(1, TINY_WIDTH)}
        up = {f"diffusion_model.{layer}.lora_B.weight": torch.zeros(TINY_WIDTH, 1)}
        save_file(down | up, folder / stand_in(name))
    for name, part in TRAINED_LORAS.items():
        shutil.copy(file_of(part), folder / stand_in(name))


def nodes_of(workflow: dict[str, Any]) -> list[dict[str, Any]]:
    """Those in its subgraphs too."""
    graphs = [workflow, *(workflow.get("definitions") or {}).get("subgraphs", ())]
    return [node for graph in graphs for node in graph["nodes"]]


def with_miniature_loaders(workflow: dict[str, Any]) -> dict[str, Any]:
    workflow = copy.deepcopy(workflow)
    for node in nodes_of(workflow):
        values = node.get("widgets_values") or []
        if node["type"] in SWAPPED:
            node.update(type=LOADER, widgets_values=[STAND_INS[values[0]].part], inputs=[], properties={})
        elif any(value in LORAS for value in values):
            node["widgets_values"] = [stand_in(v) if v in LORAS else v for v in values]
            node["properties"].pop("models", None)
    return workflow
