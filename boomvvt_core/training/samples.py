"""What the model makes of an example so far: its input, its result and the answer, side by side."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from ..geometry import Array
from ..host import sampling
from ..media.atomic import atomic
from ..media.marks import png_tags
from ..media.writer import write_frames
from ..models import flow
from ..models.example import Example

STEPS = 20
RATE = 16


@torch.no_grad()
def write_sample(model: Any, vae: Any, example: Example, shift: float, stem: Path) -> Array:
    """An MP4, or a PNG if it is one frame. Returns the middle frame."""
    noise = flow.Noise.drawn(example, [1], [0])
    latents = noise.latents
    for sigma, following in pairwise(flow.shifted(left / STEPS, shift) for left in range(STEPS, -1, -1)):
        now = replace(noise, sigma=noise.sigma * sigma)
        latents = latents + (following - sigma) * flow.velocity(model, example, latents, now)
    given = example.inputs.conditioning if example.times else example.references[0]
    first = 1 if example.times else 0  # after the reference slot
    shown = given, model.process_latent_out(latents), example.target
    frames = np.concatenate([sampling.decode(vae, part[:, :, first:]) for part in shown], axis=2)
    stem.parent.mkdir(exist_ok=True)
    if len(frames) > 1:
        write_frames(list(frames), RATE, stem.with_suffix(".mp4"), marked=True)
    else:
        with atomic(stem.with_suffix(".png")) as partial:
            Image.fromarray(frames[0]).save(partial, "png", pnginfo=png_tags(""))
    return frames[len(frames) // 2]
