"""Finding the layout that LoRAs were trained under, from how much they lower the loss on a pair whose answer is known.

The user's clip is the answer and gives the keyframes. The source is the same clip with its garment recoloured.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..geometry import Array
from ..host import flow
from ..host.limits import limits_of
from ..host.wan import VideoModels
from ..progress import Progress, counted, silent
from ..video.example import Example
from ..video.layout import NAMED, STAGE_1, Layout
from .examples import VideoExamples, training_area
from .keyframes import Keyframes, replace_keyframe
from .planning import Framing, plan
from .ranking import Trial
from .sampling import window_pixels

SIGMAS = (0.99, 0.96, 0.93, 0.9)  # high, so that the answer comes from the inputs and not from the noisy latent


def calibrate(
    keyframes: Keyframes, bare: VideoModels, adapted: Any, framing: Framing, seed: int, progress: Progress = silent
) -> list[Trial]:
    """`adapted` is `bare.model` with the LoRAs on it. Neither has a distillation LoRA."""
    limits, layouts = limits_of(bare.model), {}
    for name, layout in NAMED.items():
        layouts.setdefault(limits.allowing(layout), name)  # without face encoders, two of them are one
    examples = _examples(keyframes, bare, {name: layout for layout, name in layouts.items()}, framing, progress)
    without = _losses(bare.model, examples, seed, "Measuring the base model", progress)
    with_loras = _losses(adapted, examples, seed, "Measuring with the LoRAs", progress)
    return [Trial(name, without[name], with_loras[name]) for name in examples]


def recoloured(pictures: Array, garment: Array) -> Array:
    """Every level moves a third of the range or more, so black, white and grey change too. Folds stay."""
    mean = pictures[garment].mean(axis=0)
    altered = pictures.copy()
    altered[garment] = (pictures[garment] + np.where(mean < 128, 1, -1) * (130, 85, 110)).clip(0, 255)
    return altered


def _examples(
    keyframes: Keyframes, models: VideoModels, layouts: Mapping[str, Layout], framing: Framing, progress: Progress
) -> dict[str, Example]:
    for frame in keyframes.frames:
        keyframes = replace_keyframe(keyframes, frame, keyframes.clip.frame(frame))
    area, limits = training_area(keyframes), limits_of(models.model)
    planned = plan(area, STAGE_1, framing, limits.largest_area)
    # Several keyframes tell more layouts apart.
    window = max(planned, key=lambda window: (len(window.keyframes), len(window.new)))
    view, guidance = planned[window], keyframes.clip.frames(window.frames[: window.guidance])
    truth = window_pixels(keyframes, area, guidance, window, view, limits.allowing(STAGE_1), progress)
    garment = np.array([area.old(frame, view) for frame in window.frames])
    pixels, encoder = replace(truth, source=recoloured(truth.source, garment)), VideoExamples(models)
    named = counted(layouts.items(), len(layouts), "Encoding the layouts", progress)
    return {name: encoder.of_pixels(layout, pixels, truth.source) for name, layout in named}


def _losses(model: Any, examples: Mapping[str, Example], seed: int, stage: str, progress: Progress) -> dict[str, Array]:
    """Every layout gets the same noise. The reference slot is left out, since its answer depends on the layout."""
    batch, channels, _, *size = next(iter(examples.values())).target.shape
    slots = max(len(example.times) for example in examples.values())
    losses = {}
    with flow.running(model, [batch, channels, slots, *size]) as device:
        for name, example in counted(examples.items(), len(examples), stage, progress):
            here = example.to(device)
            noises = (flow.Noise.drawn(here, [sigma], [(seed + n) % 2**64]) for n, sigma in enumerate(SIGMAS))
            losses[name] = np.array([flow.squared_error(model.model, here, n)[:, :, 1:].mean().item() for n in noises])
    return losses
