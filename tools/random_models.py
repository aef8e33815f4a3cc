"""Random weights under the name of each file that a job needs, at full width and in that file's format.

python tools/random_models.py MODELS_FOLDER deep|shallow PRESET IMAGE_EDITOR VIDEO_BACKBONE
"""

import json
import sys
from dataclasses import replace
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
from boomvvt_core.config import Quality, TryOnConfig
from boomvvt_core.host.model_files import ModelFile
from boomvvt_core.host.small_models import randomised
from boomvvt_core.models.bernini import spec as bernini
from boomvvt_core.models.bernini.networks import bare_bernini
from boomvvt_core.models.klein.networks import BLOCKS_4B, bare_klein, bare_klein_vae
from boomvvt_core.models.klein.spec import KLEIN
from boomvvt_core.models.presets import models_of
from boomvvt_core.models.qwen_edit import spec as qwen
from boomvvt_core.models.qwen_edit.networks import bare_qwen
from boomvvt_core.models.wan_animate import spec as wan
from boomvvt_core.models.wan_animate.networks import bare_animate
from boomvvt_core.models.wan_base.networks import bare_vae, small_vocabulary
from boomvvt_core.models.wan_base.spec import VIDEO_TEXT_ENCODER, VIDEO_VAE, WanSizes

Weights = dict[str, torch.Tensor]
WITHOUT_WEIGHTS = torch.bfloat16, torch.device("meta"), comfy.ops.disable_weight_init


def write(file: ModelFile, path: Path, deep: bool) -> None:
    """Unless it is `deep`, a diffusion model has the fewest blocks that it can."""
    if file in (wan.VIDEO_MODEL, wan.VIDEO_SPEED_LORA):
        animate = bare_animate(WanSizes() if deep else WanSizes(layers=5)).diffusion_model  # a face adapter takes five
        write_tensors(scaled_fp8(animate, BLOCKS) if file == wan.VIDEO_MODEL else lightx2v(animate), {}, path)
    elif file == qwen.IMAGE_MODEL:
        write_fp8_file(bare_qwen(qwen.QWEN_LAYERS if deep else 1).diffusion_model, path, fp8_products=True)
    elif file == qwen.IMAGE_SPEED_LORA:
        save_file(lightning(bare_qwen(qwen.QWEN_LAYERS if deep else 1).diffusion_model), path)
    elif file == KLEIN.model_file:
        write_fp8_file(bare_klein(blocks=BLOCKS_4B if deep else (1, 1)).diffusion_model, path, fp8_products=True)
    elif file == bernini.SMALL.model_file:
        sizes = bernini.SIZES_1_3B if deep else replace(bernini.SIZES_1_3B, layers=1)
        write_in_fp16(bare_bernini(sizes).diffusion_model, path)
    elif file in (bernini.BERNINI.model_file, bernini.LOW_NOISE.model_file, bernini.SPEED_LORA):
        expert = bare_bernini(bernini.SIZES_14B if deep else replace(bernini.SIZES_14B, layers=1)).diffusion_model
        write_tensors(lightx2v(expert) if file.folder == "loras" else scaled_fp8(expert, BLOCKS), {}, path)
    else:
        write_encoder(file, path)


def write_encoder(file: ModelFile, path: Path) -> None:
    if file == VIDEO_TEXT_ENCODER:
        umt5 = t5.T5(config_of("text_encoders/umt5_config_xxl.json"), *WITHOUT_WEIGHTS)
        tokenizer = {"spiece_model": torch.tensor(list(small_vocabulary()), dtype=torch.uint8)}
        write_tensors(scaled_fp8(umt5, ("encoder.block.",)) | tokenizer, {}, path)
    elif file == qwen.IMAGE_TEXT_ENCODER:
        qwen_vl = llama.Qwen25_7BVLI({}, *WITHOUT_WEIGHTS)
        write_tensors(scaled_fp8(qwen_vl, ("model.layers.", "visual.blocks.")), {}, path)
    elif file == KLEIN.text_encoder_file:
        write_tensors(random_tensors(llama.Qwen3_4B({}, *WITHOUT_WEIGHTS), ())[0], {}, path)
    elif file == wan.CLIP_VISION:
        config = config_of("clip_vision_config_h.json")
        write_in_fp16(comfy.clip_model.CLIPVisionModelProjection(config, *WITHOUT_WEIGHTS), path)
    elif file == KLEIN.vae_file:
        save_file(randomised(bare_klein_vae()).state_dict(), path)
    elif file in (VIDEO_VAE, qwen.IMAGE_VAE):
        save_file(randomised(bare_vae(WanSizes())).bfloat16().state_dict(), path)
    else:
        raise NotImplementedError(file.name)


def write_in_fp16(network: torch.nn.Module, path: Path) -> None:
    save_file({name: weight.half() for name, weight in random_tensors(network, ())[0].items()}, path)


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
    weights["diffusion_model.blocks.0.diff_m"] = torch.zeros(1, 6, WanSizes.width, dtype=torch.bfloat16)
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


def main(models: str, depth: str, preset: str, image_editor: str, video_backbone: str) -> None:
    chosen = models_of(preset, image_editor=image_editor, video_backbone=video_backbone)
    for quality in Quality:  # a draft may take a speed LoRA
        for file in (file for model in chosen for file in model.required_files(TryOnConfig(quality=quality))):
            path = Path(models) / file.folder / file.name
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                torch.manual_seed(0)
                write(file, unfinished := path.with_suffix(".part"), depth == "deep")
                unfinished.replace(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
