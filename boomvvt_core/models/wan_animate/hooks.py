"""Hooking into one call of ComfyUI's Wan model. Only that call's options change, never the shared module.

The wrappers of this package go round `apply_model`, which core's torch.compile node leaves uncompiled.
"""

from collections.abc import Callable
from typing import Any

from torch import Tensor

Options = dict[str, Any]  # core's `transformer_options`
Arguments = dict[str, Any]  # of a block: tokens "img", rotations "pe", its options, and more
Block = Callable[[Arguments], Tensor]


def around_blocks(options: Options, model: Any, ours: Callable[[int, Block, Arguments], Tensor]) -> Options:
    """`ours` runs in place of each block. The block that it is given includes any patch that was already there."""
    replaced = options.get("patches_replace", {})
    earlier = replaced.get("dit", {})

    def patch(index: int) -> Callable[[Arguments, dict[str, Any]], dict[str, Tensor]]:
        inner = earlier.get(("double_block", index))

        def patched(arguments: Arguments, extra: dict[str, Any]) -> dict[str, Tensor]:
            def block(given: Arguments) -> Tensor:
                return (inner(given, extra) if inner else extra["original_block"](given))["img"]

            return {"img": ours(index, block, arguments)}

        return patched

    patches = {("double_block", index): patch(index) for index in range(len(model.diffusion_model.blocks))}
    return {**options, "patches_replace": {**replaced, "dit": {**earlier, **patches}}}


def after_blocks(options: Options, ours: Callable[[int, Tensor], Tensor]) -> Options:
    """`ours` changes the tokens after each block, and after any other patch there."""

    def patch(given: dict[str, Any]) -> dict[str, Tensor]:
        return {"img": ours(given["block_index"], given["img"])}

    patches = options.get("patches", {})
    return {**options, "patches": {**patches, "double_block": [*patches.get("double_block", ()), patch]}}
