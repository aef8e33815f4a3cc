"""One call of a small Wan-Animate, and a whole window of one."""

import numpy as np
import torch

from boomvvt_core.host.sampling import options_with
from boomvvt_core.models.wan_animate.inputs import WindowPixels, build_inputs


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def one_step(model, wrappers, options=None, seed=0, **more):
    """On four slots of 2x3 tokens."""
    given = noise(1, 16, 4, 4, 6, seed=seed), torch.tensor([0.25]), noise(1, 20, 4, 4, 6), noise(1, 8, 32), None
    inputs = {"clip_fea": noise(1, 5, 1280), "pose_latents": noise(1, 16, 3, 4, 6)} | more
    return model.model.apply_model(*given, (options or {}) | options_with(wrappers), **inputs)


def pixels_of(keyframes, frames=9):
    random = np.random.default_rng(0)
    video, faces = (random.integers(0, 256, (frames, side, side, 3), np.uint8) for side in (32, 512))
    stills = {frame: video[number] for number, frame in enumerate(keyframes)}
    return WindowPixels(video, video[:1].repeat(frames, 0), video[:0], stills, video[..., 0] > 99, faces)


def window_of(models, layout, keyframes, frames=9):
    """Its prompt and its inputs."""
    pixels = pixels_of(keyframes, frames)
    return models.with_reference(models.encode_text("a"), pixels.source[0]), build_inputs(layout, pixels, models.encode)
