"""Networks that answer at once, at full size, so that a job's time is that of everything around them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch

from ..config import TryOnConfig
from ..geometry import Array
from ..host import sampling
from ..host.model_files import ModelFile
from ..masks.edit_area import EditArea
from ..masks.sam import Sam
from ..masks.tracker import Tracker
from ..models.qwen_edit.components import QwenComponents
from ..models.qwen_edit.editor import QwenEdit
from ..models.wan_animate.backbone import WanAnimate
from ..models.wan_animate.components import WanComponents
from ..models.wan_animate.inputs import ModelInputs
from ..models.wan_animate.latents import GEOMETRY
from ..models.wan_base.spec import PIXELS_PER_LATENT
from ..pipeline.edit_area import assumed_area
from ..pipeline.job_models import JobModels
from ..pipeline.keyframes import Keyframes
from ..pipeline.try_on import TryOnPipeline
from ..pose.dwpose import DWPose
from ..pose.keypoints import Crowd


class IdleDWPose(DWPose):
    """Finds the people whom it was told of."""

    def __init__(self, crowd: Iterator[Array]) -> None:
        self.crowd = crowd
        self.files = (Path(__file__), Path(__file__))
        self.device = "cpu"
        self.estimator: Any = SimpleNamespace(provider="idle")

    def __call__(self, frames: Sequence[Array]) -> list[Array]:
        return [next(self.crowd) for _ in frames]


class IdleSam(Sam):
    """Finds whatever lies round the points inside."""

    def __init__(self) -> None:
        self.file = Path(__file__)

    def look_at(self, picture: Array) -> None:
        self.shape = picture.shape[:2]

    def masks(self, inside: Array, outside: Array) -> Array:
        mask = cv2.fillConvexPoly(np.zeros(self.shape, np.uint8), cv2.convexHull(inside.astype(np.int32)), (1,))
        return np.stack([cv2.dilate(mask, np.ones((41, 41))) * np.float32(10) - 5] * 3)


class IdleTracker(Tracker):
    """Finds the first seed in every picture."""

    def __init__(self) -> None:
        self.file = Path(__file__)

    def follow(self, pictures: Array, seeds: dict[int, Array]) -> Iterator[tuple[int, Array]]:
        return ((index, seeds[min(seeds)]) for index in range(len(pictures)))

    def find(self, first: Array, mask: Array, picture: Array) -> Array:
        return mask


class _IdleVae:
    """Decodes everything as one still, sliding, so that there is real detail to match, cache and encode."""

    still: Array

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        frames, height, width = pixels.shape[:3]
        return torch.zeros(
            1, 16, GEOMETRY.latent_of(frames - 1) + 1, height // PIXELS_PER_LATENT, width // PIXELS_PER_LATENT
        )

    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        planes = sampling.to_tensor(np.vstack([self.still] * 2)).movedim(-1, 0).contiguous()  # as core lays them out
        return planes.unfold(1, len(self.still), 1)[:, : 4 * latents.shape[2] - 3].permute(1, 3, 2, 0)[None]


class _Idle:
    identity = "idle"

    def __post_init__(self) -> None:
        """There are no encoders to check."""


class _IdleQwen(_Idle, QwenComponents):
    def condition(self, pictures: list[Array], *_: Any) -> tuple[Any, Any]:
        return pictures[0], None

    def edit(self, conditioning: tuple[Any, Any], *_: Any) -> Array:
        return conditioning[0]


class _IdleWan(_Idle, WanComponents):
    def encode_text(self, prompt: str) -> None:
        pass

    def with_reference(self, text: Any, reference: Array) -> Array:
        return reference


class _NoFiles:
    def check(self, config: TryOnConfig) -> None:
        pass

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []


class _IdleEditor(_NoFiles, QwenEdit):
    def components(self, config: TryOnConfig) -> QwenComponents:
        return _IdleQwen(None, None, None)


class _IdleBackbone(_NoFiles, WanAnimate):
    vae = _IdleVae()

    def components(self, config: TryOnConfig) -> WanComponents:
        return _IdleWan(None, None, self.vae, None)

    def denoise(self, inputs: ModelInputs, prompt: Array, *_: Any) -> torch.Tensor:
        self.vae.still = prompt
        return inputs.conditioning[:, :, 1:]


class _IdleModels(JobModels):
    def __init__(self, crowd: Crowd) -> None:
        super().__init__(_IdleEditor(allow_cpu=True), _IdleBackbone(allow_cpu=True))
        self.crowd = crowd

    def fetch(self, config: TryOnConfig, diffusion: bool = True) -> None:
        pass

    def dwpose(self, config: TryOnConfig) -> DWPose:
        return IdleDWPose(iter(self.crowd))

    def sam(self, config: TryOnConfig) -> Sam:
        return IdleSam()

    def tracker(self, config: TryOnConfig) -> Tracker:
        return IdleTracker()


class IdlePipeline(TryOnPipeline):
    def __init__(self, crowd: Crowd, cache_dir: Path) -> None:
        super().__init__(cache_dir=cache_dir)
        self.models = _IdleModels(crowd)

    def edit_keyframes(self, keyframes: Keyframes, garment: Any, config: TryOnConfig) -> Keyframes:
        """The idle editor changes nothing, which the check would refuse."""
        return super().edit_keyframes(keyframes, garment, replace(config, check_stills=False))

    def measure_edit_area(self, keyframes: Keyframes, config: TryOnConfig) -> EditArea:
        """Measuring is timed. But the idle editor changes nothing, so the largest garment is assumed."""
        return replace(assumed_area(keyframes), seeds=super().measure_edit_area(keyframes, config).seeds)
