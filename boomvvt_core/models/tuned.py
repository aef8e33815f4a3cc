"""What a family's loaded networks inherit in order to run on faster kernels."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

from ..host.autotune import is_worth_tuning
from ..host.fast_blocks import BlockSpec, with_fast_blocks
from .wan_base.fast_vae import with_fast_vae


class Tunable:
    """For a dataclass with a `model` and a `vae`."""

    blocks: ClassVar[BlockSpec]
    transformers: ClassVar[tuple[str, ...]] = ("model",)  # its fields that hold one

    def tuned(self, autotune: bool) -> Self:
        return (self._fast or self) if autotune else self

    @cached_property
    def _fast(self) -> Self | None:
        networks: Any = self
        if networks.model is None or not is_worth_tuning(networks.model):
            return None
        models = {name: getattr(networks, name) for name in self.transformers}
        fast = {name: with_fast_blocks(model, self.blocks) for name, model in models.items() if model is not None}
        return replace(networks, **fast, vae=with_fast_vae(networks.vae))
