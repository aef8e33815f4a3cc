"""Networks that answer at once, at full size, so that a job's time is that of everything around them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch

from ..geometry import Array
from ..host import sampling, small
from ..host.qwen import ImageModels
from ..host.wan import VideoModels
from ..pose.dwpose import DWPose
from ..region.sam import Sam
from ..video.frames import PIXELS_PER_LATENT, latent_of
from ..video.inputs import ModelInputs


class IdleDWPose(DWPose):
    """Finds the people whom it was told of."""

    def __init__(self, crowd: Iterator[Array]) -> None:
        self.crowd, self.files = crowd, (Path(__file__), Path(__file__))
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


class _IdleVae:
    """Decodes everything as one still, sliding, so that there is real detail to match, store and encode."""

    still: Array

    def encode(self, pixels: torch.Tensor) -> torch.Tensor:
        frames, height, width = pixels.shape[:3]
        return torch.zeros(1, 16, latent_of(frames - 1) + 1, height // PIXELS_PER_LATENT, width // PIXELS_PER_LATENT)

    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        planes = sampling.to_tensor(np.vstack([self.still] * 2)).movedim(-1, 0).contiguous()  # as core lays them out
        return planes.unfold(1, len(self.still), 1)[:, : 4 * latents.shape[2] - 3].permute(1, 3, 2, 0)[None]


class _Idle:
    identity = "idle"

    def __post_init__(self) -> None:
        """There are no encoders to check."""


class _IdleImageModels(_Idle, ImageModels):
    def condition(self, pictures: list[Array], *_: Any) -> tuple[Any, Any]:
        return pictures[0], None

    def edit(self, conditioning: tuple[Any, Any], *_: Any) -> Array:
        return conditioning[0]


class _IdleVideoModels(_Idle, VideoModels):
    def encode_text(self, prompt: str) -> None:
        pass

    def with_reference(self, text: Any, reference: Array) -> Array:
        return reference

    def sample(self, prompt: Array, inputs: ModelInputs, *_: Any) -> torch.Tensor:
        self.vae.still = prompt
        return inputs.conditioning[:, :, 1:]


def image_models() -> ImageModels:
    return _IdleImageModels(small.qwen(1, 2, (4, 6, 6)), None, None)


def video_models() -> VideoModels:
    return _IdleVideoModels(small.animate(48, 2), None, _IdleVae(), None)
