"""Frame-Shared 3D-RoPE: keyframes ride after the video, but at the positions of their own frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..errors import Refusal

BlockPatch = Callable[[dict[str, Any], dict[str, Any]], dict[str, Any]]


def at_times(table: Tensor, times: tuple[int, ...]) -> Tensor:
    """Wan's rotations [1, slots * tokens, ...], with slot i given those of slot `times[i]`."""
    return table.unflatten(1, (len(times), -1))[:, list(times)].flatten(1, 2)


@dataclass(frozen=True, eq=False)
class AppendKeyframes:
    """A wrapper round Wan's forward pass. It changes only that call's arguments, never the shared module."""

    latents: Tensor  # [1 or B, 16, K, h, w], normalised
    times: tuple[int, ...]
    noise: Tensor | None = None  # if given, the keyframes are noised to the video's level

    def __call__(
        self,
        forward: Any,
        x: Tensor,
        timestep: Tensor,
        context: Tensor,
        clip_fea: Tensor | None,
        time_dim_concat: Tensor | None,
        transformer_options: dict[str, Any],
        **inputs: Any,
    ) -> Tensor:
        if x.shape[2] + self.latents.shape[2] != len(self.times):
            raise Refusal("A context-window patch is cutting up the video. Remove it: the sampler has its own windows.")
        options = self._with_times(transformer_options, len(forward.class_obj.blocks))
        # Core appends `time_dim_concat` and crops it from the output. Prepending would misalign pose and face.
        return forward(x, timestep, context, clip_fea, self._slots(x, timestep / 1000), options, **inputs)

    def _slots(self, x: Tensor, sigma: Tensor) -> Tensor:
        """[B, 36, K, h, w]: the keyframe in place of the noisy latent, a mask of "known", and the keyframe again."""
        clean = noisy = self.latents.to(x.device).expand(len(x), -1, -1, -1, -1)
        if self.noise is not None:
            noisy = torch.lerp(clean, self.noise.to(clean), sigma.to(clean).view(-1, 1, 1, 1, 1))
        return torch.cat([noisy, torch.ones_like(clean[:, :4]), clean], dim=1).to(x.dtype)

    def _with_times(self, options: dict[str, Any], blocks: int) -> dict[str, Any]:
        replaced = options.get("patches_replace", {})
        earlier = replaced.get("dit", {})
        gathered: list[Tensor] = []  # every block is handed the same table

        def patch(inner: BlockPatch | None) -> BlockPatch:
            def block(arguments: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
                if not gathered:
                    gathered.append(at_times(arguments["pe"], self.times))
                arguments = {**arguments, "pe": gathered[0]}
                return inner(arguments, extra) if inner else extra["original_block"](arguments)

            return block

        ours = {("double_block", index): patch(earlier.get(("double_block", index))) for index in range(blocks)}
        return {**options, "patches_replace": {**replaced, "dit": {**earlier, **ours}}}
