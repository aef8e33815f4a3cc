"""The sizes of the networks that are measured."""

from ..models.qwen_edit.spec import QWEN_LAYERS
from ..models.wan_animate.spec import WanSizes

SMALL_WAN = WanSizes(width=128, feed_forward=256, layers=5, vae_width=4)


def wan_sizes(small: bool) -> WanSizes:
    return SMALL_WAN if small else WanSizes()


def qwen_layers(small: bool) -> int:
    return 1 if small else QWEN_LAYERS
