"""A network with some layers swapped, made without touching the one that ComfyUI and other graphs share."""

import copy
from collections.abc import Callable

from torch.nn import Module

Swap = Callable[[str, Module], Module | None]  # from a layer's dotted name and the layer; None keeps it


def twin_of(network: Module, swap: Swap, prefix: str = "") -> Module:
    """Only containers are copied. The layers that stay are the network's own, which ComfyUI loads and patches."""
    if not network._modules:
        return network
    twin = copy.copy(network)
    twin._modules = dict(network._modules)
    for name, child in network._modules.items():
        if child is not None:
            swapped = swap(prefix + name, child)
            twin._modules[name] = twin_of(child, swap, f"{prefix}{name}.") if swapped is None else swapped
    return twin
