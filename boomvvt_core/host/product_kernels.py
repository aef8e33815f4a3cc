"""Matrix products in 8 bits, whatever form the file's weights have."""

from abc import ABC, abstractmethod
from typing import Any

import comfy_kitchen
import torch
from comfy.quant_ops import QuantizedTensor, TensorCoreFP8E4M3Layout, TensorWiseINT8Layout
from torch import Tensor

from .autotune import Kernel
from .fp8 import as_floats, off_grid_scale, scale_of

PRODUCTS = "products"
ROTATED_GROUP = 256  # channels that share a Hadamard rotation, which spreads their outliers


class Products(ABC):
    @abstractmethod
    def takes(self, weight: Tensor) -> bool:
        """Whether the weight is in this form already."""

    @abstractmethod
    def pack(self, weight: Tensor) -> tuple[Tensor, ...]:
        """New tensors, since ComfyUI goes on to reuse the memory that it streamed `weight` into."""

    @abstractmethod
    def multiply(self, tokens: Tensor, bias: Tensor | None, *packed: Tensor) -> Tensor: ...


class Exact(Products):
    def takes(self, weight: Tensor) -> bool:
        return False

    def pack(self, weight: Tensor) -> tuple[Tensor, ...]:
        return (weight.dequantize() if isinstance(weight, QuantizedTensor) else weight.clone(),)

    def multiply(self, tokens: Tensor, bias: Tensor | None, *packed: Tensor) -> Tensor:
        return torch.nn.functional.linear(tokens, packed[0], bias)


class Fp8(Products):
    def takes(self, weight: Any) -> bool:
        return isinstance(weight, QuantizedTensor) and weight.layout_cls is TensorCoreFP8E4M3Layout

    def pack(self, weight: Tensor) -> tuple[Tensor, ...]:
        if self.takes(weight):
            return _copies(weight)
        weight = as_floats(weight)
        scale = off_grid_scale(weight)
        return comfy_kitchen.quantize_per_tensor_fp8(weight, scale), scale

    def multiply(self, tokens: Tensor, bias: Tensor | None, *packed: Tensor) -> Tensor:
        weight, weight_scale = packed
        rows = tokens.flatten(0, -2).contiguous()
        scale = scale_of(rows).log2().ceil().exp2()  # a power of two adds no rounding of its own
        rows = comfy_kitchen.quantize_per_tensor_fp8(rows, scale)
        product = torch._scaled_mm(rows, weight.t(), scale, weight_scale, bias, None, tokens.dtype, use_fast_accum=True)
        return product.unflatten(0, tokens.shape[:-1])


class Int8(Products):
    def takes(self, weight: Any) -> bool:
        in_int8 = isinstance(weight, QuantizedTensor) and weight.layout_cls is TensorWiseINT8Layout
        return in_int8 and weight.params.convrot and weight.params.convrot_groupsize == ROTATED_GROUP

    def pack(self, weight: Tensor) -> tuple[Tensor, ...]:
        if self.takes(weight):
            return _copies(weight)
        rotated = QuantizedTensor.from_float(
            as_floats(weight), "TensorWiseINT8Layout", per_channel=True, convrot=True, convrot_groupsize=ROTATED_GROUP
        )
        return rotated.layout_cls.get_plain_tensors(rotated)

    def multiply(self, tokens: Tensor, bias: Tensor | None, *packed: Tensor) -> Tensor:
        dtype = comfy_kitchen.DTYPE_TO_CODE[tokens.dtype]
        # The operator, and not the function of that name, which torch.compile cannot trace.
        return torch.ops.comfy_kitchen.int8_linear(tokens.contiguous(), *packed, bias, dtype, True, ROTATED_GROUP)


EXACT = Exact()
FP8_PRODUCTS = Kernel("fp8 products", PRODUCTS, Fp8())
INT8_PRODUCTS = Kernel("int8 products", PRODUCTS, Int8())


def products_in_core(layer: Any) -> Products:
    """The kind that core uses for this layer."""
    if getattr(layer, "_full_precision_mm", True):
        return EXACT
    return next((each.function for each in (FP8_PRODUCTS, INT8_PRODUCTS) if each.function.takes(layer.weight)), EXACT)


def _copies(weight: Any) -> tuple[Tensor, ...]:
    return tuple(part.clone() for part in weight.layout_cls.get_plain_tensors(weight))
