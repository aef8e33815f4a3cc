"""What a plan will cost in the video model, beside the same boxes and frames in the default one."""

import math
from dataclasses import dataclass

from ..config import TryOnConfig
from ..geometry import Size
from ..models.base import VideoBackbone
from ..models.presets import models_of
from .frame_rate import at_rate
from .planning import Plan


@dataclass(frozen=True)
class Cost:
    """In FLOPs, by formula, at the published models' sizes."""

    flops: float
    usual_flops: float  # on Wan-Animate's guided route, at its usual steps

    @property
    def ratio(self) -> float:
        return self.flops / self.usual_flops

    def __str__(self) -> str:
        ratio = f"{self.ratio:.0f}" if self.ratio >= 10 else f"{self.ratio:#.2g}"
        return f"About {ratio} times the work of Wan-Animate at its usual settings."

    @property
    def is_usual(self) -> bool:
        return math.isclose(self.ratio, 1, abs_tol=0.05)


def cost_of(planned: Plan, backbone: VideoBackbone, rate: float, config: TryOnConfig) -> Cost | None:
    """`backbone` is as `at_rate` gives it. None if it does not know its FLOPs."""
    flops = sum(backbone.flops(len(w.frames), view.size, bool(w.overlap), config) or 0 for w, view in planned.items())
    if not flops:
        return None
    usual_config = TryOnConfig(quality=config.quality, every_frame=config.every_frame)
    usual = at_rate(models_of("default")[1], rate, usual_config)
    usual_flops = (_in_its_own_windows(usual, len(w.frames), view.size, usual_config) for w, view in planned.items())
    return Cost(flops, sum(usual_flops))


def _in_its_own_windows(backbone: VideoBackbone, frames: int, size: Size, config: TryOnConfig) -> float:
    spec = backbone.window_spec(config)
    count = max(math.ceil((frames - spec.overlap) / (spec.length - spec.overlap)), 1)
    length = spec.overlap + math.ceil((frames - spec.overlap) / count)
    return count * (backbone.flops(length, size, True, config) or 0)
