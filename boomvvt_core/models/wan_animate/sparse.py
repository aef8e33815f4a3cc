"""Denoising only the tokens that will be pasted back. An approximation, and so off by default.

The first step is a full one. It notes the other tokens' keys and values in every block, and what they would be denoised
to. Later steps run the blocks on the wanted tokens alone, which attend to each other and to those notes.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ...geometry import Array
from ..wan_base.spec import PIXELS_PER_LATENT
from .hooks import Arguments, Block, around_blocks
from .latents import GEOMETRY, fold

TOKEN_SIDE = GEOMETRY.size_multiple
LATENTS_PER_TOKEN = TOKEN_SIDE // PIXELS_PER_LATENT


def tokens_touching(masks: Array, overlap: int) -> Array:
    """From a window's [T, H, W] to its [1+L, H/16, W/16]. The reference and the overlap frames are finished."""
    count, height, width = masks.shape
    cells: Any = masks.reshape(count, -1, TOKEN_SIDE, width).any(axis=2)
    cells = cells.reshape(count, height // TOKEN_SIDE, -1, TOKEN_SIDE).any(axis=3)
    cells[:overlap] = False
    return np.pad(fold(cells[GEOMETRY.back_and_forth(count)]).any(axis=0), ((1, 0), (0, 0), (0, 0)))


def noted_bytes(width: int, heads: int) -> int:
    """For one token in one block."""
    return 2 * (width + 4 * heads)


@dataclass(frozen=True, eq=False)
class _Noted:
    """Keys or values, in RAM and in 8 bits. In 16 they would be 0.8 MB a token, and a window has tens of thousands."""

    levels: Tensor
    scales: Tensor  # one for each token and head

    @classmethod
    def of(cls, tensor: Tensor, heads: int) -> Self:
        tensor = tensor.unflatten(-1, (heads, -1)).float()
        scales = tensor.abs().amax(-1, keepdim=True).clamp_min(1e-12) / 127
        return cls((tensor / scales).round_().to(torch.int8).cpu(), scales.cpu())

    def after(self, wanted: Tensor) -> Tensor:
        rest = self.levels.to(wanted.device) * self.scales.to(wanted.device)
        return torch.cat([wanted, rest.flatten(-2).to(wanted.dtype)], dim=1)


@dataclass(eq=False)
class SparseSteps:
    """Add it before `AppendKeyframes`, so that rotations are moved in time before they are picked from."""

    wanted: Array  # [1+L, H/16, W/16] bool
    appended: int  # slots after those
    noted: dict[int, tuple[_Noted, _Noted]] = field(default_factory=dict)  # by block
    settled: Tensor | None = None  # the first step's result

    def __call__(self, forward: Any, x: Tensor, *given: Any, **inputs: Any) -> Tensor:
        if self.settled is not None and not self.wanted.any():
            return self.settled
        flat = np.pad(self.wanted, ((0, self.appended), (0, 0), (0, 0))).ravel()
        wanted, rest = (torch.from_numpy(np.flatnonzero(chosen)).to(x.device) for chosen in (flat, ~flat))

        def noting(index: int, block: Block, arguments: Arguments) -> Tensor:
            def note(keys: Tensor, values: Tensor, heads: int) -> tuple[Tensor, Tensor]:
                self.noted[index] = _Noted.of(keys[:, rest], heads), _Noted.of(values[:, rest], heads)
                return keys, values

            return block(_with_self_attention(arguments, note))

        def recalling(index: int, block: Block, arguments: Arguments) -> Tensor:
            def recall(keys: Tensor, values: Tensor, _: int) -> tuple[Tensor, Tensor]:
                return self.noted[index][0].after(keys), self.noted[index][1].after(values)

            picked = arguments | {name: arguments[name][:, wanted] for name in ("img", "pe")}
            return arguments["img"].index_copy(1, wanted, block(_with_self_attention(picked, recall)))

        *others, options = given
        options = around_blocks(options, forward.class_obj, noting if self.settled is None else recalling)
        denoised = forward(x, *others, options, **inputs)
        if self.settled is None:
            self.settled = denoised
            return denoised
        latents = self.wanted.repeat(LATENTS_PER_TOKEN, axis=1).repeat(LATENTS_PER_TOKEN, axis=2)
        return torch.where(torch.from_numpy(latents).to(x.device), denoised, self.settled)


def _with_self_attention(arguments: Arguments, change: Any) -> Arguments:
    """`change` is given the keys and values of a block's first attention. The later ones are on the prompt."""
    options = arguments["transformer_options"]
    pending = [change]
    earlier = options.get("optimized_attention_override")

    def attend(attention: Any, queries: Tensor, keys: Tensor, values: Tensor, *rest: Any, **named: Any) -> Tensor:
        if pending:
            keys, values = pending.pop()(keys, values, rest[0] if rest else named["heads"])
        given = queries, keys, values, *rest
        return earlier(attention, *given, **named) if earlier else attention(*given, **named)

    return arguments | {"transformer_options": options | {"optimized_attention_override": attend}}
