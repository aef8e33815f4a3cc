"""A block with its weights on the card in the form that a kernel wants, wherever ComfyUI keeps them.

Such a twin does no loading of its own, so torch.compile can trace it even while weights are streamed.
"""

import copy
import weakref
from typing import Any

import comfy.model_management
import comfy.ops
import psutil
from torch import Tensor
from torch.nn import Module, Parameter

from .product_kernels import EXACT, Products, products_in_core
from .twins import twin_of

RAM_LEFT_FREE = 0.3
Fetched = tuple[Tensor | None, ...]  # the bias, and then the packed weight


class MergedWeights:
    """Core merges a LoRA into a streamed layer on every step. These are merged once, and streamed in its place."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Module, Products], Fetched] = {}
        weakref.finalize(self, _unpin, self._kept)

    def fetch(self, layer: Module, products: Products, like: Tensor) -> Fetched:
        if kept := self._kept.get((layer, products)):
            return tuple(None if part is None else part.to(like.device, non_blocking=True) for part in kept)
        fetched = _fetch(layer, products, like)
        memory = psutil.virtual_memory()
        if _is_merged_on_every_step(layer) and memory.available > RAM_LEFT_FREE * memory.total:
            kept = self._kept[layer, products] = tuple(None if part is None else part.cpu() for part in fetched)
            comfy.model_management.pin_memory(kept[1])
        return fetched


def can_fetch(block: Module) -> bool:
    """Only from core's own layers. Those of GGUF and other packs unpack their weights themselves."""

    def is_cores(layer: Module) -> bool:
        return type(layer).__module__ == comfy.ops.__name__ and not hasattr(layer, "pre_quant_scale")

    hooked = any("forward" in vars(each) or each._forward_hooks or each._forward_pre_hooks for each in block.modules())
    return not hooked and all(is_cores(layer) for layer in block.modules() if hasattr(layer, "weight"))


def with_fetched_weights(
    block: Module, like: Tensor, products: Products | None, exact: tuple[str, ...], merged: MergedWeights | None
) -> Module:
    """For tokens `like` these. Layers whose names begin as one of `exact` keep their precision."""

    def swap(name: str, layer: Module) -> Module | None:
        if not hasattr(layer, "weight"):
            return None
        if not hasattr(layer, "in_features"):
            return _loaded(layer, like)
        kind = EXACT if name.startswith(exact) else products or products_in_core(layer)
        return _Linear(kind, merged.fetch(layer, kind, like) if merged else _fetch(layer, kind, like))

    return twin_of(block, swap)


class _Linear(Module):
    def __init__(self, products: Products, fetched: Fetched) -> None:
        super().__init__()
        self.products = products
        self.bias, self.weight, *self.scales = map(_parameter, fetched)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.products.multiply(tokens, self.bias, self.weight, *self.scales)  # type: ignore[arg-type]


def _loaded(norm: Any, like: Tensor) -> Module:
    twin = copy.copy(norm)
    vars(twin).update(comfy_cast_weights=False, weight_function=[], bias_function=[])
    if norm.weight is not None:
        bias, weight = map(_parameter, _fetch(norm, EXACT, like))
        twin._parameters = {"weight": weight, "bias": bias}
    return twin


def _fetch(layer: Any, products: Products, like: Tensor) -> Fetched:
    """By core's own calls, which stream the layer and merge its LoRAs."""
    keep_form = products.takes(layer.weight)
    weight, bias, stream = comfy.ops.cast_bias_weight(
        layer, like, offloadable=True, compute_dtype=like.dtype, want_requant=keep_form
    )
    try:
        return None if bias is None else bias.clone(), *products.pack(weight)
    finally:
        comfy.ops.uncast_bias_weight(layer, weight, bias, stream)


def _parameter(tensor: Tensor | None) -> Parameter | None:
    """torch.compile takes a parameter's shape as fixed."""
    return None if tensor is None else Parameter(tensor, requires_grad=False)


def _is_merged_on_every_step(layer: Any) -> bool:
    if getattr(layer, "weight_lowvram_function", None):  # dynamic VRAM, which signs the layers that stay on the card
        return layer._v_signature is None
    return bool(layer.weight_function) and all(hasattr(each, "is_lowvram_patch") for each in layer.weight_function)


def _unpin(kept: dict[Any, Fetched]) -> None:
    for _, weight, *_ in kept.values():
        if weight is not None and weight.is_pinned():
            comfy.model_management.unpin_memory(weight)
