"""Random weights under each default file's name, at full width and in that file's format.

python tools/random_models.py MODELS_FOLDER WAN_LAYERS QWEN_LAYERS
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from boomvvt_core.host import startup

startup.start(cpu=True)

import comfy.clip_model
import comfy.ops
from comfy.text_encoders import llama, t5

from boomvvt_core.bench.random_files import BLOCKS, LORA_RANK, random_tensors, write_fp8_file, write_tensors
from boomvvt_core.host.model_files import ModelFile
from boomvvt_core.host.small_models import randomised
from boomvvt_core.models.qwen_edit import spec as qwen
from boomvvt_core.models.qwen_edit.networks import bare_qwen
from boomvvt_core.models.wan_animate import spec as wan
from boomvvt_core.models.wan_animate.networks import bare_animate, bare_vae, small_vocabulary

Weights = dict[str, torch.Tensor]
WITHOUT_WEIGHTS = torch.bfloat16, torch.device("meta"), comfy.ops.disable_weight_init


def write_all(models: Path, wan_layers: int, qwen_layers: int) -> None:
    def path(file: ModelFile) -> Path:
        (models / file.folder).mkdir(parents=True, exist_ok=True)
        return models / file.folder / file.name

    animate = bare_animate(wan.WanSizes(layers=wan_layers)).diffusion_model
    write_tensors(scaled_fp8(animate, BLOCKS), {}, path(wan.VIDEO_MODEL))
    save_file(lightx2v(animate), path(wan.VIDEO_SPEED_LORA))

    edit = bare_qwen(qwen_layers).diffusion_model
    write_fp8_file(edit, path(qwen.IMAGE_MODEL), fp8_products=True)
    save_file(lightning(edit), path(qwen.IMAGE_SPEED_LORA))

    umt5 = t5.T5(config_of("text_encoders/umt5_config_xxl.json"), *WITHOUT_WEIGHTS)
    tokenizer = {"spiece_model": torch.tensor(list(small_vocabulary()), dtype=torch.uint8)}
    write_tensors(scaled_fp8(umt5, ("encoder.block.",)) | tokenizer, {}, path(wan.VIDEO_TEXT_ENCODER))

    qwen_vl = llama.Qwen25_7BVLI({}, *WITHOUT_WEIGHTS)
    write_tensors(scaled_fp8(qwen_vl, ("model.layers.", "visual.blocks.")), {}, path(qwen.IMAGE_TEXT_ENCODER))

    vision = comfy.clip_model.CLIPVisionModelProjection(config_of("clip_vision_config_h.json"), *WITHOUT_WEIGHTS)
    save_file({name: weight.half() for name, weight in random_tensors(vision, ())[0].items()}, path(wan.CLIP_VISION))

    vae = randomised(bare_vae(wan.WanSizes())).bfloat16().state_dict()
    save_file(vae, path(wan.VIDEO_VAE))
    save_file(vae, path(qwen.IMAGE_VAE))


def config_of(name: str) -> dict[str, Any]:
    return json.loads((startup.require_comfyui() / "comfy" / name).read_bytes())


def scaled_fp8(network: torch.nn.Module, in_fp8: tuple[str, ...]) -> Weights:
    """ComfyUI's older form, which a tensor named `scaled_fp8` marks."""
    tensors, scales = random_tensors(network, in_fp8)
    tensors |= {f"{layer}.scale_weight": scale for layer, scale in scales.items()}
    return tensors | {"scaled_fp8": torch.zeros(0, dtype=torch.float8_e4m3fn)}


def lightx2v(network: torch.nn.Module) -> Weights:
    """Also on the timestep layers, with differences for biases, and with the `diff_m` keys that ComfyUI ignores."""
    weights: Weights = {}
    for name, layer in network.named_modules():
        if isinstance(layer, torch.nn.Linear) and name.startswith(("blocks.", "time_", "text_embedding")):
            weights |= pair(f"diffusion_model.{name}", layer)
            weights[f"diffusion_model.{name}.diff_b"] = torch.zeros(layer.out_features, dtype=torch.bfloat16)
    weights["diffusion_model.blocks.0.diff_m"] = torch.zeros(1, 6, wan.WanSizes.width, dtype=torch.bfloat16)
    return weights


def lightning(network: torch.nn.Module) -> Weights:
    """On attention and the feed-forward layers alone, as a style LoRA would be."""
    weights: Weights = {}
    for name, layer in network.named_modules():
        if isinstance(layer, torch.nn.Linear) and (".attn." in name or "_mlp." in name):
            weights |= pair(name, layer) | {f"{name}.alpha": torch.tensor(8.0)}
    return weights


def pair(name: str, layer: torch.nn.Linear) -> Weights:
    return {
        f"{name}.lora_down.weight": 0.005 * torch.randn(LORA_RANK, layer.in_features, dtype=torch.bfloat16),
        f"{name}.lora_up.weight": 0.005 * torch.randn(layer.out_features, LORA_RANK, dtype=torch.bfloat16),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    write_all(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
