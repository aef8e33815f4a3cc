"""Frame-Shared 3D-RoPE: keyframes ride after the video, but at the positions of their own frames."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ...errors import UserError
from .hooks import Arguments, Block, around_blocks


def at_times(table: Tensor, times: Tensor) -> Tensor:
    """Wan's rotations [1, slots * tokens, ...], with slot i given those of slot `times[i]`."""
    return table.unflatten(1, (len(times), -1)).index_select(1, times).flatten(1, 2)


@dataclass(frozen=True, eq=False)
class AppendKeyframes:
    latents: Tensor  # [1 or B, 16, K, h, w], normalised
    times: tuple[int, ...]
    noise: Tensor | None = None  # if given, the keyframes are noised to the video's level

    def __call__(self, forward: Any, x: Tensor, sigma: Tensor, *given: Any, **inputs: Any) -> Tensor:
        if x.shape[2] + self.latents.shape[2] != len(self.times):
            raise UserError(
                "A context-window patch is cutting up the video. Remove it: the sampler has its own windows."
            )
        # A tensor, since core's torch.compile node would bake one window's integers into the next window's graph.
        times = torch.tensor(self.times, device=x.device)
        gathered: list[Tensor] = []  # every block is handed the same table

        def with_times(_: int, block: Block, arguments: Arguments) -> Tensor:
            if not gathered:
                gathered.append(at_times(arguments["pe"], times))
            return block({**arguments, "pe": gathered[0]})

        *others, options = given
        options = around_blocks(options, forward.class_obj, with_times)
        # Core appends `time_dim_concat` and crops it from the output. Prepending would misalign pose and face.
        return forward(x, sigma, *others, options, **inputs, time_dim_concat=self._slots(x, sigma))

    def _slots(self, x: Tensor, sigma: Tensor) -> Tensor:
        """[B, 36, K, h, w]: the keyframe in place of the noisy latent, a mask of "known", and the keyframe again."""
        clean = noisy = self.latents.to(x.device).expand(len(x), -1, -1, -1, -1)
        if self.noise is not None:
            noisy = torch.lerp(clean, self.noise.to(clean), sigma.to(clean).view(-1, 1, 1, 1, 1))
        return torch.cat([noisy, torch.ones_like(clean[:, :4]), clean], dim=1)
