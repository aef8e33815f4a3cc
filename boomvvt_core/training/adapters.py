"""peft's LoRA layers on ComfyUI's networks, and their weights in the dialect that core loads."""

import re
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import nn

from ..errors import UserError
from ..host.lora_keys import LoraFile, Weights, convert
from .recipe import Adapter

# Wan's cross-attention reads a fixed prompt, and adapters on it would take another 5 GiB.
DEFAULT_LAYERS = {"try-on": ["attn"], "appearance": ["self_attn", "ffn"], "location": ["self_attn", "ffn"]}
# Layers that some examples never run get no gradient, which fails a run on several GPUs.
FACE_LAYERS = re.compile(r"(motion_encoder|face_encoder|face_adapter)\.")


def add_adapters(
    network: nn.Module, adapters: Mapping[str, Adapter], starts: Mapping[str, LoraFile], seed: int
) -> None:
    """All of them act on every pass. Those that are not frozen are left as the network's only trainable weights."""
    shapes = {
        name: _shape(layer) for name, layer in network.named_modules() if isinstance(layer, nn.Linear | nn.Conv3d)
    }
    generator = torch.Generator().manual_seed(seed)
    for name, adapter in adapters.items():
        start = _checked_start(starts[name], adapter, shapes) if name in starts else None
        targets = list(start) if start else _targets(list(shapes), adapter.layers or DEFAULT_LAYERS[name])
        alpha = adapter.alpha or adapter.rank
        exactly = "|".join(map(re.escape, targets))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Already found a `peft_config`")  # two adapters are what is wanted
            inject_adapter_in_model(LoraConfig(r=adapter.rank, lora_alpha=alpha, target_modules=exactly), network, name)
        for target in targets:
            layer: Any = network.get_submodule(target)
            # peft gives an adapter the base's type. In fp8 or bf16, most of AdamW's steps would round to nothing.
            down, up = (half[name].float().weight.data for half in (layer.lora_A, layer.lora_B))
            _compute_as_base_does(layer, name)
            if start:
                down.copy_(start[target][0])
                up.copy_(start[target][1] / (alpha / adapter.rank))
            else:
                down.copy_((2 * torch.rand(down.shape, generator=generator) - 1) / down[0].numel() ** 0.5)
    # Adding an adapter switches the earlier ones off, and switching them on again unfreezes them.
    for layer in _lora_layers(network).values():
        layer.set_adapter(list(layer.lora_A))
    network.requires_grad_(False)
    for layer in _lora_layers(network).values():
        for name in layer.lora_A:
            for half in (layer.lora_A, layer.lora_B):
                half[name].requires_grad_(not adapters[name].frozen)


def weights_of(network: nn.Module, name: str) -> Weights:
    weights = {}
    for target, layer in _lora_layers(network).items():
        if name in layer.lora_A:
            weights[f"diffusion_model.{target}.lora_A.weight"] = layer.lora_A[name].weight
            weights[f"diffusion_model.{target}.lora_B.weight"] = layer.lora_B[name].weight
            weights[f"diffusion_model.{target}.alpha"] = torch.tensor(float(layer.lora_alpha[name]))
    return {key: weight.detach().cpu().contiguous() for key, weight in weights.items()}


def _compute_as_base_does(layer: Any, name: str) -> None:
    """peft would keep an fp32 copy of every input for the backward pass, which at full size overfills 80 GB."""
    if isinstance(layer.get_base_layer(), nn.Linear):
        layer.cast_input_dtype_enabled = False
        for half in (layer.lora_A[name], layer.lora_B[name]):
            half.forward = lambda x, half=half: nn.functional.linear(x, half.weight.to(x.dtype))


def _lora_layers(network: nn.Module) -> dict[str, Any]:
    return {name: layer for name, layer in network.named_modules() if isinstance(layer, LoraLayer)}


def _shape(layer: nn.Linear | nn.Conv3d) -> tuple[int, int]:
    return (
        (layer.out_features, layer.in_features)
        if isinstance(layer, nn.Linear)
        else (layer.out_channels, layer.in_channels)
    )


def _targets(layers: list[str], wanted: list[str]) -> list[str]:
    # What Qwen's last block makes of the text is thrown away.
    last = max((name.split(".")[1] for name in layers if name.startswith("transformer_blocks.")), key=int, default="")
    unused = re.compile(rf"transformer_blocks\.{last}\.(attn\.to_add_out|txt_mlp)")
    usable = [name for name in layers if not (FACE_LAYERS.match(name) or unused.match(name))]
    for part in wanted:
        if not any(f".{part}." in f".{name}." for name in usable):
            raise UserError(f"The model has no layer '{part}' that can be trained. Check the recipe's `layers`.")
    return [name for name in usable if any(f".{part}." in f".{name}." for part in wanted)]


def _checked_start(
    lora: LoraFile, adapter: Adapter, shapes: Mapping[str, tuple[int, int]]
) -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
    """Each layer's down and up weights, with alpha folded in."""
    weights, *others = convert(lora, shapes, "the recipe's model")
    if others or not all(key.endswith(("lora_up.weight", "lora_down.weight", "alpha")) for key in weights):
        raise UserError(f"{lora.name} is more than one plain LoRA, so training cannot start from it.")
    start = {}
    for prefix in (key.removesuffix(".alpha") for key in weights if key.endswith(".alpha")):
        down = weights[f"{prefix}.lora_down.weight"].float()
        up = weights[f"{prefix}.lora_up.weight"].float()
        if len(down) != adapter.rank:
            raise UserError(f"{lora.name} has rank {len(down)}, but the recipe says {adapter.rank}. Make them agree.")
        start[prefix.removeprefix("diffusion_model.")] = down, up * (float(weights[f"{prefix}.alpha"]) / len(down))
    return start
