"""Building ComfyUI's real classes without a file: small and with seeded random weights, or with shapes alone."""

from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.supported_models_base
import torch

TEXT_WIDTH = 32


def small_text_encoder(tokenizer: Any, network: Any, options: dict[str, Any], tokenizer_data: dict[str, Any]) -> Any:
    target = comfy.supported_models_base.ClipTarget(tokenizer, network)
    options = {**options, "dtype": torch.float32, "load_device": torch.device("cpu")}
    encoder = comfy.sd.CLIP(target, tokenizer_data=tokenizer_data, model_options=options, disable_dynamic=True)
    randomised(encoder.cond_stage_model)
    return encoder


@torch.no_grad()
def randomised(network: torch.nn.Module, seed: int = 0) -> torch.nn.Module:
    """ComfyUI's layers leave their weights uninitialised."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.Linear) and layer.weight is None:  # under dynamic VRAM, until one is loaded
            layer.load_state_dict({"weight": torch.empty(layer.out_features, layer.in_features)}, strict=False)
    generator = torch.Generator().manual_seed(seed)
    for name, weight in network.named_parameters():
        if name.endswith("bias"):
            weight.zero_()
        elif weight.ndim <= 1 or name.endswith("gamma"):
            weight.fill_(1)
        else:
            weight.copy_(torch.randn(weight.shape, generator=generator) / weight[0].numel() ** 0.5)
    return network


def small_patcher(config: Any, dtype: torch.dtype, without: tuple[str, ...] = (), seed: int = 0) -> Any:
    config.set_inference_dtype(dtype, None)
    model = config.get_model({})
    for name in without:
        delattr(model.diffusion_model, name)
    randomised(model.diffusion_model, seed)
    devices = comfy.model_management.get_torch_device(), comfy.model_management.unet_offload_device()
    return comfy.model_patcher.ModelPatcher(model, *devices)


def without_weights(config: Any) -> Any:
    """A BaseModel, the `.model` of a MODEL, on the meta device."""
    config.set_inference_dtype(torch.bfloat16, None)
    return config.get_model({}, device=torch.device("meta"))
