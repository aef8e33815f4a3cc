"""A step's FLOPs in closed form, for plans that are too many to count."""

from ..models.wan_animate import spec
from .baselines import Shape


def step_flops(shape: Shape) -> float:
    return spec.step_flops(shape.tokens)
