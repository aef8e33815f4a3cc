"""A diffusion transformer whose blocks run on the fastest kernels that agree with core's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import comfy.memory_management
import comfy.model_management
import comfy.ops
import torch
from comfy.ldm.modules.attention import optimized_attention
from comfy.patcher_extension import WrapperExecutor, WrappersMP
from torch import Tensor
from torch.nn import Module, ModuleList
from torch.utils._pytree import tree_map_only

from ..cache.code import code_key
from .attention_kernels import ATTENTION, OVERRIDE, attend_under, attention_kernels, noting_attention, with_attention
from .autotune import Autotuner, Kernel, Kernels, Sample
from .error_limit import no_worse_than_fp8
from .fetched_weights import MergedWeights, can_fetch, with_fetched_weights
from .product_kernels import FP8_PRODUCTS, INT8_PRODUCTS, PRODUCTS
from .twins import twin_of

WRAPPER_KEY = "boomvvt.autotune"
OPTIONS = "transformer_options"
MERGED_ONCE = Kernel("LoRAs merged once", "weights", None)
# Each new process spends seconds on loading the compiled code, so a small gain would be a loss.
COMPILED = Kernel("compiled blocks", "compile", "inductor", least_gain=0.08)


@dataclass(frozen=True)
class BlockSpec:
    """What a model family says of its transformer."""

    name: str
    lists: tuple[str, ...]  # the network's attributes that hold blocks. The last block of the last is the one timed
    exact: tuple[str, ...] = ()  # how the names of a block's layers begin, for those that see only a few tokens


def with_fast_blocks(model: Any, spec: BlockSpec, candidates: Sequence[Kernel] | None = None) -> Any:
    """A clone, which settles on its kernels in its first step. A model that the user has compiled is left as it is."""
    replaced = any(name.startswith("diffusion_model") for name in model.object_patches)
    if replaced or model.get_wrappers(WrappersMP.APPLY_MODEL, "torch.compile"):
        return model
    clone = model.clone()
    wrapper = FastBlocks(spec, candidates_for(model) if candidates is None else candidates, model.model_size())
    clone.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, WRAPPER_KEY, wrapper)
    return clone


def candidates_for(model: Any) -> list[Kernel]:
    """In the order of their slots."""
    kernels = attention_kernels(model)
    if comfy.model_management.supports_fp8_compute(model.load_device):
        kernels.append(FP8_PRODUCTS)
    if not torch.version.hip:  # it can hang an older Radeon, which no check would survive
        kernels.append(INT8_PRODUCTS)
    if model.patches:
        kernels.append(MERGED_ONCE)
    # A compiled block is not shown the patches that other nodes put inside it.
    if find_spec("triton") and not model.model_options[OPTIONS].get("patches"):
        kernels.append(COMPILED)
    return kernels


class FastBlocks:
    """A wrapper round the network's forward pass, which it hands to a twin of the network."""

    def __init__(self, spec: BlockSpec, candidates: Sequence[Kernel], model_size: int) -> None:
        self.spec = spec
        self.candidates = candidates
        self.model_size = model_size
        self.merged = MergedWeights()
        self.tuner: Autotuner | None = None

    def __call__(self, executor: Any, x: Tensor, *given: Any, **named: Any) -> Tensor:
        network = executor.class_obj

        def forward(run_block: Callable[..., Any]) -> Tensor:
            def swap(name: str, blocks: Any) -> Module:
                if name not in self.spec.lists:
                    return blocks
                return ModuleList(_Call(block, run_block) for block in blocks)

            twin = twin_of(network, swap)
            original = getattr(twin, executor.original.__name__)
            return WrapperExecutor(original, twin, executor.wrappers, executor.idx + 1).execute(x, *given, **named)

        def step(kernels: Kernels) -> Tensor:
            return forward(partial(self._run_block, kernels)) if kernels else executor(x, *given, **named)

        if self.tuner is None:
            last = getattr(network, self.spec.lists[-1])[-1]
            fetchable = all(can_fetch(getattr(network, name)) for name in self.spec.lists)
            candidates = [kernel for kernel in self.candidates if fetchable or kernel.slot == ATTENTION]
            tuner = Autotuner(self.spec.name, self._form(last, x), candidates, x.device)
            tuner.settle(partial(self._sample, forward, last), no_worse_than_fp8)
            self.tuner = tuner
        return self.tuner.run(step)

    def _run_block(self, kernels: Kernels, block: Module, /, *given: Any, **named: Any) -> Any:
        comfy.ops.run_every_op()  # where ComfyUI cancels
        used = {kernel.slot: kernel.function for kernel in kernels}
        if ATTENTION in used:
            named[OPTIONS] = with_attention(named[OPTIONS], used.pop(ATTENTION))
        if used:
            tokens = next(each for each in (*given, *named.values()) if isinstance(each, Tensor))
            merged = self.merged if MERGED_ONCE.slot in used else None
            block = with_fetched_weights(block, tokens, used.get(PRODUCTS), self.spec.exact, merged)
        if COMPILED.slot not in used:
            return block(*given, **named)
        named[OPTIONS] = {OVERRIDE: _attend_uncompiled, WRAPPER_KEY: _Hidden(named[OPTIONS])}
        given, named = tree_map_only(Tensor, _with_usual_strides, (given, named))
        return _compiled(used[COMPILED.slot])(block, *given, **named)

    def _sample(self, forward: Callable[..., Tensor], last: Module) -> Sample:
        """The last block's inputs in a plain step. By then the card is as full as it will be in every later step."""
        calls = []

        def note(block: Module, /, *given: Any, **named: Any) -> Any:
            if block is last:
                calls.append(_copied(given, named))
            return block(*given, **named)

        forward(note)

        def run(kernels: Kernels) -> Sequence[Tensor]:
            """Its attention is compared too, whose errors this one block's gate could hide."""
            given, named = _copied(*calls[0])
            attended: list[Tensor] = []
            options = noting_attention(named[OPTIONS], attended)
            outputs = self._run_block(kernels, last, *given, **named | {OPTIONS: options})
            return [outputs, *attended] if isinstance(outputs, Tensor) else [*outputs, *attended]

        return run

    def _form(self, block: Module, x: Tensor) -> Any:
        layers = [
            (type(layer).__qualname__, str(getattr(layer, "quant_format", "")), getattr(layer, "_full_precision_mm", 0))
            for layer in block.modules()
        ]
        plain = optimized_attention.__name__, comfy.memory_management.aimdo_enabled
        return code_key("host.fast_blocks"), self.model_size, layers, str(x.dtype), plain


def _copied(given: tuple[Any, ...], named: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Flux's blocks add to their tokens, which come first, in place."""
    return tuple(each.clone() if isinstance(each, Tensor) else each for each in given), named


class _Call(Module):
    def __init__(self, block: Module, run_block: Callable[..., Any]) -> None:
        super().__init__()
        self.block = block  # where a network that prefetches its blocks' weights will look for them
        self.forward = partial(run_block, block)


class _Hidden:
    """Keeps core's options from torch.compile, which would compile anew for each block's number and each patch."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options


@torch.compiler.disable
def _attend_uncompiled(plain: Any, *given: Any, **named: Any) -> Tensor:
    options = named[OPTIONS] = named[OPTIONS][WRAPPER_KEY].options
    return attend_under(options, plain, *given, **named)


def _with_usual_strides(tensor: Tensor) -> Tensor:
    """Any others would be compiled for anew. `contiguous` leaves those of a dimension of one as they are."""
    return tensor.reshape(-1).view(tensor.shape)


@cache
def _compiled(backend: str) -> Callable[..., Any]:
    """One set of graphs serves every block, and windows of every size."""

    def call(block: Module, *given: Any, **named: Any) -> Any:
        return block(*given, **named)

    return torch.compile(call, backend=backend, dynamic=True)
