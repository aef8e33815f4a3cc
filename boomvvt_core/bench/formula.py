"""A step's FLOPs in closed form, for plans that are too many to count."""

from ..models.wan_animate.spec import CLIP_VISION_SHAPE, TEXT_SHAPE, WanSizes
from .baselines import Shape


def step_flops(shape: Shape) -> float:
    """Of the blocks and the face adapters. The tests hold this to within 0.4% of the count on ComfyUI's classes."""
    wan = WanSizes()
    attention = 4 * wan.width * (shape.tokens + TEXT_SHAPE[0] + CLIP_VISION_SHAPE[0])
    products = 2 * wan.width * (6 * wan.width + 2 * wan.feed_forward)
    return shape.tokens * (wan.layers * (attention + products) + wan.layers // 5 * 4 * wan.width**2)
