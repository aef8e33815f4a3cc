"""FLUX.2's sigmas, which are shifted further for a larger picture and for fewer steps."""

import math

import torch

# The logarithm of the shift, as a slope and an offset in the tokens: Black Forest Labs' fits at 10 and at 200 steps.
AT_10_STEPS = 8.73809524e-05, 1.89833333
AT_200_STEPS = 0.00016927, 0.45666666
STEPS_MATTER_UP_TO = 4300  # tokens


def sigmas_for(steps: int, tokens: int) -> torch.Tensor:
    few, many = (slope * tokens + offset for slope, offset in (AT_10_STEPS, AT_200_STEPS))
    between = many + (few - many) * (200 - steps) / (200 - 10)
    shift = math.exp(between if tokens <= STEPS_MATTER_UP_TO else many)
    left = torch.linspace(1, 0, steps + 1)
    return shift / (shift + (1 / left - 1))
