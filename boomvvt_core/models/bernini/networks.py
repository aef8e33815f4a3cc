"""Core's plain Wan class, which Bernini-R loads as, at any size: random, or with shapes alone."""

from typing import Any

import comfy.supported_models
import torch

from ...host.model_spec import LARGEST_AREA
from ...host.small_models import TEXT_WIDTH, small_patcher, without_weights
from ..tiny.parts import TINY_WINDOW_AREA
from ..wan_base.spec import WanSizes

TINY_SIZES = WanSizes(width=128, feed_forward=128, layers=1)


def bernini_config(sizes: WanSizes, **more: Any) -> Any:
    return comfy.supported_models.WAN21_T2V({"image_model": "wan2.1", "model_type": "t2v"} | sizes.as_config | more)


def bare_bernini(sizes: WanSizes) -> Any:
    return without_weights(bernini_config(sizes))


def tiny_bernini(seed: int = 0) -> Any:
    model = small_patcher(bernini_config(TINY_SIZES, text_dim=TEXT_WIDTH), torch.float32, seed=seed)
    model.set_attachments(LARGEST_AREA, TINY_WINDOW_AREA)
    return model


def tiny_low_noise_expert() -> Any:
    return tiny_bernini(seed=1)
