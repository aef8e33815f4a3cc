"""The sizes of the networks that are measured."""

from ..models.qwen_edit.spec import QWEN_LAYERS
from ..models.wan_base.spec import SMALL_WAN, WanSizes


def wan_sizes(small: bool) -> WanSizes:
    return SMALL_WAN if small else WanSizes()


def qwen_layers(small: bool) -> int:
    return 1 if small else QWEN_LAYERS
