"""What a family's loaded networks inherit in order to run on faster kernels."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

from ..host.autotune import is_worth_tuning
from ..host.fast_blocks import BlockSpec, with_fast_blocks
from .wan_vae import with_fast_vae


class Tunable:
    """For a dataclass with a `model` and a `vae`."""

    blocks: ClassVar[BlockSpec]

    def tuned(self, autotune: bool) -> Self:
        return (self._fast or self) if autotune else self

    @cached_property
    def _fast(self) -> Self | None:
        networks: Any = self
        if networks.model is None or not is_worth_tuning(networks.model):
            return None
        return replace(networks, model=with_fast_blocks(networks.model, self.blocks), vae=with_fast_vae(networks.vae))
