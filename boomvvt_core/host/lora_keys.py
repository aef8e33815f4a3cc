"""LoRA files in the dialects that trainers write, converted to the one that ComfyUI loads.

ComfyUI skips the keys that it does not know and raises nothing, so a LoRA can silently do nothing. Here every key must
land on a layer. Imports nothing of ComfyUI.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open

from ..errors import UserError

Layers = Mapping[str, tuple[int, int] | None]  # a layer's name: its outputs and inputs, where they are known
Weights = dict[str, torch.Tensor]

_PREFIX = re.compile(r"^(base_model\.model\.|model\.|diffusion_model\.|transformer\.|pipe\.|dit\.|lora_unet_+)+")
_PAIR = re.compile(r"(?P<layer>.+)\.lora[._](?P<half>A|B|down|up)(\.(?P<adapter>(?!weight$)[^.]+))?(\.weight)?$")
_EXTRA = re.compile(r"(?P<layer>.+)\.(?P<part>alpha|diff|diff_b|dora_scale)$")
_FROM_DIFFUSERS = (
    ("attn1", "self_attn"),
    ("attn2", "cross_attn"),
    ("to_out_0", "o"),
    ("to_", ""),
    ("add_k_proj", "k_img"),
    ("add_v_proj", "v_img"),
    ("ffn_net_0_proj", "ffn_0"),
    ("ffn_net_2", "ffn_2"),
    ("condition_embedder_time_embedder_linear_1", "time_embedding_0"),
    ("condition_embedder_time_embedder_linear_2", "time_embedding_2"),
    ("condition_embedder_text_embedder_linear_1", "text_embedding_0"),
    ("condition_embedder_text_embedder_linear_2", "text_embedding_2"),
    ("condition_embedder_time_proj", "time_projection_1"),
    ("proj_out", "head_head"),
)


@dataclass(frozen=True)
class LoraFile:
    name: str
    weights: Weights
    metadata: dict[str, str]
    path: Path | None = None


def read_lora(path: Path) -> LoraFile:
    try:
        with safe_open(path, "pt") as file:
            weights = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
            return LoraFile(path.name, weights, file.metadata() or {}, path)
    except FileNotFoundError:
        raise UserError(f"The LoRA {path} is missing. Check the path.") from None
    except (SafetensorError, OSError):
        raise UserError(f"{path.name} is not a whole .safetensors file. Download or export it again.") from None


def convert(lora: LoraFile, layers: Layers, model_name: str) -> list[Weights]:
    """One set of weights for each adapter in the file."""
    by_flat_name = {layer.replace(".", "_"): layer for layer in layers}

    def mismatch(why: str) -> UserError:
        return UserError(f"{lora.name} does not match {model_name}: {why}. Choose a LoRA that was trained for it.")

    def layer_of(written: str) -> str:
        flat = translated = _PREFIX.sub("", written).replace(".", "_")
        for old, new in _FROM_DIFFUSERS:
            translated = translated.replace(old, new)
        if layer := by_flat_name.get(flat) or by_flat_name.get(translated):
            return layer
        raise mismatch(f"the model has no layer {written}")

    pairs: dict[tuple[str, str], Weights] = defaultdict(dict)
    extras: dict[tuple[str, str], torch.Tensor] = {}
    for key, tensor in lora.weights.items():
        if found := _PAIR.match(key):
            half = "down" if found["half"] in ("A", "down") else "up"
            pairs[found["adapter"] or "default", layer_of(found["layer"])][half] = tensor
        elif found := _EXTRA.match(key):
            extras[layer_of(found["layer"]), found["part"]] = tensor
        elif not key.endswith(".diff_m"):  # lightx2v's; core ignores them too
            raise mismatch(f"{key} is not part of a LoRA")
    if not pairs:
        raise mismatch("it holds no LoRA pairs")

    adapters: dict[str, Weights] = defaultdict(dict)
    for (adapter, layer), pair in pairs.items():
        if len(pair) < 2:
            raise mismatch(f"{layer} has only half of its pair")
        up = pair["up"]
        down = pair["down"]
        if (
            min(up.ndim, down.ndim) < 2
            or up.shape[1] != len(down)
            or layers[layer] not in (None, (len(up), down.shape[1]))
        ):
            raise mismatch(f"{layer} is {layers[layer]}, but its pair is {tuple(up.shape)} by {tuple(down.shape)}")
        adapters[adapter] |= {
            f"diffusion_model.{layer}.lora_up.weight": up,
            f"diffusion_model.{layer}.lora_down.weight": down,
            f"diffusion_model.{layer}.alpha": extras.get((layer, "alpha"), _alpha(lora.metadata, len(down))),
        }
    first = next(iter(adapters.values()))
    first |= {f"diffusion_model.{layer}.{part}": value for (layer, part), value in extras.items() if part != "alpha"}
    return list(adapters.values())


def _alpha(metadata: dict[str, str], rank: int) -> torch.Tensor:
    """Diffusers keeps alpha in the metadata. Without one, a LoRA is unscaled."""
    config = json.loads(metadata.get("lora_adapter_metadata", "{}"))
    return torch.tensor(float(config.get("transformer.lora_alpha", config.get("lora_alpha", rank))))
