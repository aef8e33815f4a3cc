"""Scales for fp8, and the error that fp8 weights cause, which is the most that a faster kernel may."""

from typing import Any

import comfy.float
import torch
from comfy.quant_ops import QuantizedTensor
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

FP8 = torch.float8_e4m3fn
FP8_LARGEST = torch.finfo(FP8).max
WEIGHTED = functional.linear, functional.conv2d, functional.conv3d, torch.cudnn_convolution


class WeightsRoundedToFp8(TorchFunctionMode):
    """On this thread, each weight is rounded as ComfyUI rounds an fp8 layer after it has merged a LoRA."""

    def __torch_function__(self, function: Any, types: Any, given: Any = (), named: Any = None) -> Any:
        if function in WEIGHTED:
            x, weight = map(as_floats, given[:2])
            scale = off_grid_scale(weight)
            rounded = comfy.float.stochastic_rounding((weight / scale).contiguous(), FP8)
            given = x, rounded.to(weight.dtype).mul_(scale), *given[2:]
        return function(*given, **(named or {}))


def as_floats(tensor: Tensor) -> Tensor:
    return tensor.dequantize() if isinstance(tensor, QuantizedTensor) else tensor


def scale_of(tensor: Tensor) -> Tensor:
    """Never so small that its inverse overflows in fp16."""
    largest = torch.linalg.vector_norm(tensor, torch.inf).float()
    return (largest / FP8_LARGEST).clamp(min=2**-15)


def off_grid_scale(weight: Tensor) -> Tensor:
    """On the grid that an fp8 file's weights came from, rounding would only put them back, and undo a LoRA."""
    return scale_of(weight) * 2**0.5
