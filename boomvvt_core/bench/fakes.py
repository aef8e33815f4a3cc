"""Running a network on fake tensors, which have shapes and no values, to count its work and its memory."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count


def give_fake_weights(network: torch.nn.Module, dtype: torch.dtype | None = None) -> None:
    """Under a FakeTensorMode. Fake CPU tensors get the fused attention that a GPU has; meta ones store every score."""
    for layer in network.modules():
        for name, weight in list(layer.named_parameters(recurse=False)):
            fake = torch.empty(weight.shape, dtype=dtype or weight.dtype)
            setattr(layer, name, torch.nn.Parameter(fake, weight.requires_grad))
        for name, buffer in list(layer.named_buffers(recurse=False)):
            setattr(layer, name, torch.empty(buffer.shape, dtype=buffer.dtype))


class LiveBytes(TorchDispatchMode):
    """Follows every storage that an operation makes until it is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.live = 0
        self.peak = 0
        self.known = weakref.WeakSet[torch.UntypedStorage]()

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        for tensor in () if operation.is_view else tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and (storage := tensor.untyped_storage()) not in self.known:
                self.known.add(storage)
                self._change(storage.nbytes())
                weakref.finalize(storage, self._change, -storage.nbytes())
        return result

    def _change(self, size: int) -> None:
        self.live += size
        self.peak = max(self.peak, self.live)


class Flops(FlopCounterMode):
    """Of matrix products, convolutions and attention."""

    def __init__(self) -> None:
        fused = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        super().__init__(display=False, custom_mapping={fused: lambda *shapes, **_: sdpa_flop_count(*shapes[:3])})
        self.repeated = 0

    @property
    def total(self) -> int:
        return self.get_total_flops() + self.repeated


class Repeats:
    """Runs only the first of several calls that have the same shapes, and adds its FLOPs again for each other."""

    def __init__(self) -> None:
        self.start(Flops())

    def start(self, flops: Flops) -> None:
        self.flops = flops
        self.known: dict[Any, tuple[int, Any]] = {}

    def among(self, layers: Iterable[Any], method: str = "forward") -> None:
        for layer in layers:
            setattr(layer, method, self._once(type(layer), getattr(layer, method)))

    def _once(self, kind: type, run: Callable[..., Any]) -> Callable[..., Any]:
        def call(*given: Any, **named: Any) -> Any:
            inputs = [each for each in (*given, *named.values()) if isinstance(each, torch.Tensor)]
            if (key := (kind, *(tensor.shape for tensor in inputs))) in self.known:
                flops, shapes = self.known[key]
                self.flops.repeated += flops
                results = tuple(inputs[0].new_empty(shape) for shape in shapes)
                return results if len(results) > 1 else results[0]
            before = self.flops.total
            result = run(*given, **named)
            self.known[key] = self.flops.total - before, [tensor.shape for tensor in tree_leaves(result)]
            return result

        return call
