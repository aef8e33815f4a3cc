"""Other ways to attend. Each takes and gives [batch, heads, tokens, channels]."""

from collections.abc import Callable
from functools import partial
from typing import Any

import comfy.cli_args
import comfy_kitchen
import torch
from comfy.ldm.modules import attention
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from .autotune import Kernel

ATTENTION = "attention"
OVERRIDE = "optimized_attention_override"  # core's key in `transformer_options`
USERS_FLAGS = "use_sage_attention", "use_flash_attention", "use_split_cross_attention", "use_quad_cross_attention"
BACKENDS = SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


def attention_kernels(model: Any) -> list[Kernel]:
    """None where the user has chosen one, by a node or by a flag of ComfyUI."""
    flagged = any(getattr(comfy.cli_args.args, flag) for flag in USERS_FLAGS)
    if flagged or OVERRIDE in model.model_options["transformer_options"]:
        return []
    kernels = [
        Kernel("cuDNN attention", ATTENTION, partial(_in_torch, SDPBackend.CUDNN_ATTENTION)),
        Kernel("flash attention", ATTENTION, partial(_in_torch, SDPBackend.FLASH_ATTENTION)),
    ]
    if hasattr(comfy_kitchen, "int8_attention"):  # not in 0.2.26, which ComfyUI 0.30 asks for
        kernels.append(Kernel("int8 attention", ATTENTION, comfy_kitchen.int8_attention))
    if attention.SAGE_ATTENTION_IS_AVAILABLE:
        kernels.append(Kernel("Sage attention", ATTENTION, attention.sageattn))
    return kernels


def with_attention(options: dict[str, Any], attend: Attend) -> dict[str, Any]:
    """An override that is there already stays outermost, and is handed ours in place of core's function."""

    def override(plain: Any, *given: Any, **named: Any) -> Tensor:
        return attend_under(options, partial(_self_attention, attend, plain), *given, **named)

    return options | {OVERRIDE: override}


def noting_attention(options: dict[str, Any], noted: list[Tensor]) -> dict[str, Any]:
    """The result of the first attention, which in a block is that of the tokens to each other."""

    def override(plain: Any, *given: Any, **named: Any) -> Tensor:
        result = attend_under(options, plain, *given, **named)
        if not noted:
            noted.append(result)
        return result

    return options | {OVERRIDE: override}


def attend_under(options: dict[str, Any], plain: Any, /, *given: Any, **named: Any) -> Tensor:
    return options[OVERRIDE](plain, *given, **named) if OVERRIDE in options else plain(*given, **named)


def _self_attention(
    attend: Attend,
    plain: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    heads: int,
    mask: Any = None,
    **named: Any,
) -> Tensor:
    """Attention to a prompt stays core's. It is cheap, and Wan's to its reference gives NaN in 8 bits."""
    unusual = mask is not None or any(named.get(name) for name in ("scale", "enable_gqa", "skip_output_reshape"))
    if unusual or k.shape[-2] < q.shape[-2]:
        return plain(q, k, v, heads, mask, **named)
    if not named.get("skip_reshape"):
        q, k, v = (each.unflatten(-1, (heads, -1)).transpose(1, 2) for each in (q, k, v))
    return attend(q, k, v).transpose(1, 2).flatten(2)


def _in_torch(backend: SDPBackend, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """First in order and not alone, since the flags that would rule out the others are every thread's."""
    with sdpa_kernel([backend, *(each for each in BACKENDS if each != backend)], set_priority=True):
        return torch.nn.functional.scaled_dot_product_attention(queries, keys, values)
