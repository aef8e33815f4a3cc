"""The one place where a Layout turns a window's pixels into the video model's inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np
import torch
from torch import Tensor

from ...geometry import Array
from ..base import BLACKED_OUT, WindowRequest
from ..wan_base.spec import PIXELS_PER_LATENT
from .controls import CROP_SIZE
from .latents import GEOMETRY, fold, slot_of
from .layout import Layout

Encode = Callable[[Array], Tensor]  # [T, H, W, 3] uint8 to [1, 16, L, h, w], as the VAE gives it


@dataclass(frozen=True)
class WindowPixels:
    """Any number of frames T, with H and W multiples of 16."""

    source: Array  # [T, H, W, 3]
    pose: Array  # [T, H, W, 3]
    overlap: Array  # [0, 1 or 5, H, W, 3] finished frames, which take the place of the source's first
    keyframes: dict[int, Array]  # dressed, by frame of the window
    blacked_out: Array | None = None  # [T, H, W] bool, where the layout blacks anything out
    faces: Array | None = None  # [T, 512, 512, 3], where the layout takes crops
    keyframe_poses: dict[int, Array] = field(default_factory=dict)  # of those that are another photo, as in stage 2

    reference: Array | None = None  # if it is not the first keyframe

    @property
    def reference_still(self) -> Array:
        return next(iter(self.keyframes.values())) if self.reference is None else self.reference

    @classmethod
    def of(cls, request: WindowRequest) -> Self:
        controls = request.controls
        return cls(
            source=request.source,
            pose=controls["pose"],
            overlap=request.overlap,
            keyframes=request.keyframes,
            blacked_out=controls.get(BLACKED_OUT),
            faces=controls.get("faces"),
            reference=request.reference,
        )


@dataclass(frozen=True)
class ModelInputs:
    """Latents are the VAE's own, not normalised. There are L of video and K appended keyframes."""

    conditioning: Tensor  # [1, 16, 1+L, h, w] the reference, then the video
    generate: Tensor  # [1, 4, 1+L, h, w] 1 where the model is to generate, 0 where the conditioning is known
    pose: Tensor  # [1, 16, L or L+K, h, w]
    faces: Tensor | None  # [1, 3, 4L-3, 512, 512] in -1..1
    appended: Tensor | None  # [1, 16, K, h, w]
    noised: bool  # whether the appended keyframes are noised along with the video
    times: tuple[int, ...]  # the RoPE time of each of the 1+L+K slots
    wanted: Array | None = None  # [1+L, H/16, W/16] the tokens to denoise, if not all


def reference_picture(layout: Layout, keyframe: Array) -> Array:
    return keyframe if layout.reference == "keyframe" else np.zeros_like(keyframe)


def build_inputs(layout: Layout, pixels: WindowPixels, encode: Encode) -> ModelInputs:
    order = GEOMETRY.back_and_forth(len(pixels.source))
    video = pixels.source[order]
    generate = np.full(video[:, ::PIXELS_PER_LATENT, ::PIXELS_PER_LATENT, 0].shape, layout.mask == "generate")
    if layout.blacked_out != "nothing":
        assert pixels.blacked_out is not None
        for picture, frame in zip(video, order, strict=True):
            cv2.subtract(picture, picture, picture, pixels.blacked_out[frame].view(np.uint8))
        if layout.mask == "blacked-out":
            generate = pixels.blacked_out[order, ::PIXELS_PER_LATENT, ::PIXELS_PER_LATENT]
    video[: len(pixels.overlap)] = pixels.overlap
    generate[: len(pixels.overlap)] = False

    # Each keyframe is encoded alone: as one video, the VAE would lose all but the first.
    shown = reference_picture(layout, pixels.reference_still)
    reference = encode(shown[None])
    conditioning = torch.cat([reference, encode(video)], dim=2)
    pose = encode(pixels.pose if len(order) == len(pixels.pose) else pixels.pose[order])
    appended = None
    times = list(range(conditioning.shape[2]))
    if layout.appended != "none":
        frames = sorted(pixels.keyframes)
        stills = [pixels.keyframes[frame] for frame in frames]
        appended = torch.cat([reference if np.array_equal(s, shown) else encode(s[None]) for s in stills], dim=2)
        if layout.appended_pose == "drawn":
            drawn = (pixels.keyframe_poses.get(frame, pixels.pose[frame]) for frame in frames)
            pose = torch.cat([pose, *(encode(picture[None]) for picture in drawn)], dim=2)
        following = range(len(times), len(times) + len(frames))
        times += map(slot_of, frames) if layout.appended_time == "shared" else following

    folded = np.pad(fold(generate), ((0, 0), (1, 0), (0, 0), (0, 0)))  # the reference is known
    mask = torch.from_numpy(folded)[None].float()
    faces = _faces(layout, pixels.faces, order)
    return ModelInputs(conditioning, mask, pose, faces, appended, layout.appended == "noised", tuple(times))


def _faces(layout: Layout, crops: Array | None, order: list[int]) -> Tensor | None:
    if layout.faces == "skipped":
        return None
    if layout.faces == "black":
        return torch.full((1, 3, len(order), CROP_SIZE, CROP_SIZE), -1.0)
    assert crops is not None
    levels = (torch.arange(256) / 255 * 2 - 1).numpy()
    faces = np.empty((len(order), *crops.shape[1:]), np.float32)
    for face, frame in zip(faces, order, strict=True):
        cv2.LUT(crops[frame], levels, face)  # in one pass, while the card waits
    return torch.from_numpy(faces).permute(3, 0, 1, 2)[None]
