"""Random weights in the forms that users load. A model's speed and memory do not depend on its weights' values."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..errors import UserError
from ..host.lora_keys import Weights
from ..host.model_spec import layers_of

BLOCKS = (
    "blocks.",
    "transformer_blocks.",
    "face_adapter.",
    "double_blocks.",
    "single_blocks.",
)  # kept in fp8
LORA_RANK = 64  # lightx2v's
DTYPES = {torch.float8_e4m3fn: "F8_E4M3", torch.bfloat16: "BF16", torch.float32: "F32", torch.uint8: "U8"}


def write_fp8_file(network: torch.nn.Module, path: Path, fp8_products: bool) -> None:
    """Scaled fp8, in the form that lists its layers in the metadata."""
    tensors, scales = random_tensors(network, BLOCKS)
    tensors |= {f"{layer}.weight_scale": scale for layer, scale in scales.items()}
    layers = {layer: {"format": "float8_e4m3fn", "full_precision_matrix_mult": not fp8_products} for layer in scales}
    write_tensors(tensors, {"_quantization_metadata": json.dumps({"layers": layers})}, path)


def random_tensors(network: torch.nn.Module, in_fp8: tuple[str, ...]) -> tuple[Weights, Weights]:
    """Its state dict, and the scale of each fp8 layer. All are cut from one draw, so 20 GB take seconds."""
    shapes = {name: weight.shape for name, weight in network.state_dict().items()}
    drawn = torch.randn(max(shape.numel() for shape in shapes.values()), generator=torch.Generator().manual_seed(0))
    drawn_in_fp8 = drawn.to(torch.float8_e4m3fn)
    tensors = {}
    scales = {}
    for name, shape in shapes.items():
        scale = shape[1:].numel() ** -0.5
        if name.startswith(in_fp8) and len(shape) == 2 and "relative_attention" not in name:
            tensors[name] = drawn_in_fp8[: shape.numel()].view(shape)
            scales[name.removesuffix(".weight")] = torch.tensor(scale)
        elif len(shape) == 1:
            tensors[name] = torch.full(shape, float(name.endswith(".weight")), dtype=torch.bfloat16)
        else:
            tensors[name] = drawn[: shape.numel()].view(shape).bfloat16().mul_(scale)
    return tensors, scales


def write_tensors(tensors: dict[str, Tensor], metadata: dict[str, str], path: Path) -> None:
    """The safetensors library would first copy them all, since they share their memory."""
    tensors = dict(sorted(tensors.items(), key=lambda entry: -entry[1].itemsize))  # which keeps each aligned
    header: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for name, tensor in tensors.items():
        place = end, end + tensor.nbytes
        header[name] = {"dtype": DTYPES[tensor.dtype], "shape": tensor.shape, "data_offsets": place}
        end += tensor.nbytes
    if shutil.disk_usage(path.parent).free < 1.1 * end:
        raise UserError(f"The random weights need {1.1 * end / 1e9:.0f} GB free. Name another folder with --scratch.")
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for tensor in tensors.values():
            file.write(tensor.flatten().view(torch.uint8).numpy().data)


def speed_lora(model: Any) -> Weights:
    """On every matrix of the blocks. Where weights are streamed to the card, a LoRA costs time on each step."""
    weights = {}
    generator = torch.Generator().manual_seed(0)
    for layer, size in layers_of(model).items():
        if size and layer.startswith(BLOCKS[:2]):
            for part, shape in (("A", (LORA_RANK, size[1])), ("B", (size[0], LORA_RANK))):
                drawn = torch.randn(shape, generator=generator)
                weights[f"diffusion_model.{layer}.lora_{part}.weight"] = (0.005 * drawn).bfloat16()
    return weights
