"""The picture size that a card should hold, by the estimate that ComfyUI itself offloads by. None of it is measured."""

import math
from dataclasses import dataclass

from ..fit import RESERVED
from ..wan_base.spec import PIXELS_PER_LATENT, WanSizes
from .latents import slot_of
from .layout import GUIDED

# For each latent position, in bf16: model_base.py's memory_required, with supported_models.py's factor for Wan 14B.
BYTES_PER_POSITION = 2 * 0.01 * WanSizes.width / 2222 * 2**20
FLOOR = GUIDED.smallest_area / 1e6
TRAINED_UP_TO = 0.92  # megapixels: Wan-Animate's 1280x720


@dataclass(frozen=True)
class Fit:
    """In megapixels; zero if not even the smallest crop fits."""

    resident: float  # with all the weights on the card
    offloaded: float  # with the weights streamed from RAM


def fit_for(vram: float, weights: float) -> Fit:
    """Both in bytes."""
    per_megapixel = BYTES_PER_POSITION * (slot_of(GUIDED.window - 1) + 1) * 1e6 / PIXELS_PER_LATENT**2
    sizes = (min((vram - RESERVED - held) / per_megapixel, TRAINED_UP_TO) for held in (weights, 0))
    return Fit(*(math.floor(100 * size + 1e-9) / 100 if size >= FLOOR else 0 for size in sizes))
