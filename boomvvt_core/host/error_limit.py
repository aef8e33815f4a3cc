"""How far a faster kernel may change a network's output: no further than rounding its weights to fp8 does."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from .autotune import Judge, NotFiniteError, Sample, is_finite
from .fp8 import WeightsRoundedToFp8


def no_worse_than_fp8(sample: Sample) -> Judge:
    """For a sample that gives tensors."""
    plain = sample(())
    with WeightsRoundedToFp8():
        limits = list(map(_distance, sample(()), plain))
    if not all(map(math.isfinite, limits)):
        raise NotFiniteError
    return lambda ours: _share_of_limit(ours, plain, limits)


def _share_of_limit(ours: Sequence[Tensor], plain: Sequence[Tensor], limits: Sequence[float]) -> float:
    if not all(map(is_finite, ours)):
        raise NotFiniteError
    tiny = torch.finfo(torch.float32).tiny
    return max(_distance(a, b) / max(limit, tiny) for a, b, limit in zip(ours, plain, limits, strict=True))


def _distance(first: Tensor, second: Tensor) -> float:
    return torch.linalg.vector_norm(first - second, dtype=torch.float32).item()
