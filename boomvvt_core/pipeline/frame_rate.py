"""A backbone that samples fewer frames and pixels than the clip has: for fast footage, and for drafts."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..cache.code import code_key
from ..config import Quality, TryOnConfig
from ..geometry import Array, Size
from ..masks.interpolation import between
from ..models.base import VideoBackbone, WindowRequest, WindowSpec
from ..progress import OnStep
from ..threads import in_parallel

DRAFT_RATE = 16  # frames a second
DRAFT_AREA = 0.5
SLACK = 1.03  # a phone's 30 a second may be a little more


def at_rate(backbone: VideoBackbone, rate: float, config: TryOnConfig) -> VideoBackbone:
    is_draft = config.quality is Quality.DRAFT
    fastest = DRAFT_RATE if is_draft else backbone.window_spec(config).fastest_rate
    step = 1 if config.every_frame else max(math.ceil(rate / fastest / SLACK), 1)
    return Thinned(backbone, step, DRAFT_AREA if is_draft else 1) if is_draft or step > 1 else backbone


def sampled_indices(count: int, step: int, keyframes: Collection[int], overlap: int) -> list[int]:
    """One in `step`, and the last. A keyframe takes the place of the one before or after it, where that is free."""
    indices = [*range(0, count - 1, step), count - 1]
    for keyframe in sorted(keyframes):
        free = [
            place
            for place in (keyframe // step, keyframe // step + 1)
            if 0 < place < len(indices) - 1 and indices[place] >= overlap and indices[place] not in keyframes
        ]
        if free and keyframe not in indices:
            indices[free[0]] = keyframe
    return indices


class Thinned(VideoBackbone):
    """To planning, it is a model with a longer frame stride."""

    def __init__(self, backbone: VideoBackbone, step: int, area_share: float) -> None:
        self.backbone = backbone
        self.step = step
        self.area_share = area_share

    def window_spec(self, config: TryOnConfig) -> WindowSpec:
        spec = self.backbone.window_spec(config)
        return replace(
            spec,
            geometry=replace(spec.geometry, frame_stride=spec.geometry.frame_stride * self.step),
            length=(spec.length - 1) * self.step + 1,
            overlap=max((spec.overlap - 1) * self.step + 1, 0),
            frame_step=self.step,
            area_share=self.area_share,
            smallest_area=round(spec.smallest_area * self.area_share),
        )

    def describe(self, config: TryOnConfig) -> str:
        described = self.backbone.describe(config)
        return described if self.step == 1 else f"{described}, one frame in {self.step}"

    def flops(self, frames: int, size: Size, continues: bool, config: TryOnConfig) -> float | None:
        return self.backbone.flops(1 + math.ceil((frames - 1) / self.step), size, continues, config)

    def cache_key(self, config: TryOnConfig) -> Any:
        return code_key("pipeline.frame_rate"), self.step, self.backbone.cache_key(config)

    def encode_prompt(self, reference: Array, config: TryOnConfig) -> Any:
        return self.backbone.encode_prompt(reference, config)

    def sample(self, request: WindowRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> Array:
        indices = sampled_indices(len(request.frames), self.step, request.keyframes, len(request.overlap))
        fewer = replace(
            request,
            frames=[request.frames[index] for index in indices],
            source=request.source[indices],
            overlap=request.overlap[:: self.step],
            keyframes={_nearest(indices, index): still for index, still in request.keyframes.items()},
            edit_area=request.edit_area[indices],
            reach=request.reach[indices],
            controls={name: control[indices] for name, control in request.controls.items()},
        )
        sampled = self.backbone.sample(fewer, prompt, seed, config, on_step)
        made = np.empty_like(request.source)
        made[indices] = sampled[: len(indices)]

        def fill(ends: tuple[int, int]) -> None:
            first, last = ends
            for index, picture in enumerate(
                between(made[first], made[last], request.source[first : last + 1]), first + 1
            ):
                made[index] = picture

        list(in_parallel(fill, [(first, last) for first, last in pairwise(indices) if last - first > 1]))
        return made


def _nearest(indices: list[int], index: int) -> int:
    return int(np.abs(np.subtract(indices, index)).argmin())
