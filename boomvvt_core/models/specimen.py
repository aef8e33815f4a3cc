"""One size of a model at its costliest usual work, for the benchmark to count and to time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from ..geometry import Size
from ..host.fast_blocks import BlockSpec
from ..host.model_spec import ModelSpec
from ..host.sampler_settings import SamplerSettings
from ..progress import OnStep

Inputs = tuple[Tensor, Tensor, dict[str, Any]]  # latents like those that are denoised, the text, and other conditions


@dataclass(frozen=True, kw_only=True)
class Specimen:
    name: str
    spec: ModelSpec
    blocks: BlockSpec
    settings: SamplerSettings  # of a standard job
    frames: int  # 1 for a still
    size: Size
    is_fp8: bool  # as it is published
    bare: Callable[[], Any]  # a BaseModel with shapes alone
    bare_vae: Callable[[], Any]
    inputs: Callable[[int, Size], Inputs]  # random ones, for those frames and that size
    sample: Callable[[Any, Inputs, SamplerSettings, OnStep], Any]
