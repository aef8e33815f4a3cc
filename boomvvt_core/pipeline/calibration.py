"""Finding the layout that LoRAs were trained under, from how much they lower the loss on a pair whose answer is known.

The user's clip is the answer and gives the keyframes. The source is the same clip with its garment recoloured.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args, get_type_hints

import numpy as np

from ..errors import Refusal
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
from .ranking import Losses, Ranking
from .window_pixels import window_pixels

SIGMAS = (0.99, 0.95, 0.9)  # high, so that the answer comes from the inputs and not from the noisy latent
TRIED_FIELDS = ("blacked_out", "mask", "reference", "appended", "appended_pose", "appended_time", "faces")


class KnownPair:
    """One window of the clip: that with the most keyframes, which tell the most layouts apart."""

    def __init__(self, keyframes: Keyframes, models: VideoModels, framing: Framing) -> None:
        for frame in keyframes.frames:
            keyframes = replace_keyframe(keyframes, frame, keyframes.clip.frame(frame))
        area, limits = training_area(keyframes), limits_of(models.model)
        planned = plan(area, STAGE_1, framing, limits.largest_area)
        window = max(planned, key=lambda window: (len(window.keyframes), len(window.new)))
        view, guidance = planned[window], list(keyframes.clip.frames(window.frames[: window.guidance]))
        real = window_pixels(keyframes, area, guidance, window, view, limits.allowing(STAGE_1))
        garment = np.array([area.old(frame, view) for frame in window.frames])
        if not garment.any():
            raise Refusal("No garment was found to alter. Use a clip that shows it clearly, with its --category.")
        self.truth, self.pixels = real.source, replace(real, source=recoloured(real.source, garment))
        self.person = np.array([area.blacked_out(frame, view, whole_person=True) for frame in window.frames])
        self.encoder = VideoExamples(models)

    def example(self, layout: Layout) -> Example:
        pixels = replace(self.pixels, blacked_out=self.person) if layout.blacked_out == "person" else self.pixels
        return self.encoder.of_pixels(layout, pixels, self.truth)


def calibrate(
    keyframes: Keyframes, bare: VideoModels, adapted: Any, framing: Framing, seed: int, progress: Progress = silent
) -> Ranking:
    """`adapted` is `bare.model` with the LoRAs on it. Neither has a distillation LoRA."""
    pair, tried = KnownPair(keyframes, bare, framing), set[Layout]()

    def examples(layouts: Mapping[str, Layout]) -> dict[str, Example]:
        """Without face encoders, some layouts are the same."""
        made = {}
        for name, layout in counted(layouts.items(), len(layouts), "Encoding the layouts", progress):
            if (layout := limits_of(adapted).allowing(layout)) not in tried:
                tried.add(layout)
                made[name] = pair.example(layout)
        return made

    named = examples(NAMED)
    without = _losses(bare.model, named, seed, "Measuring the base model", progress)
    ranking = Ranking.of(without, _losses(adapted, named, seed, "Measuring with the LoRAs", progress))
    if ranking.winner is None:
        return ranking
    named.clear()
    variants = examples(_variants(NAMED[ranking.winner]))
    return ranking.challenged(_losses(adapted, variants, seed, "Checking the winner", progress))


def recoloured(pictures: Array, garment: Array) -> Array:
    """Every level moves a third of the range or more, so black, white and grey change too. Folds stay."""
    mean = pictures[garment].mean(axis=0)
    altered = pictures.copy()
    altered[garment] = (pictures[garment] + np.where(mean < 128, 1, -1) * (130, 85, 110)).clip(0, 255)
    return altered


def _variants(layout: Layout) -> dict[str, Layout]:
    hints = get_type_hints(Layout)
    return {
        f"{field} = {value}": replace(layout, **{field: value})
        for field in TRIED_FIELDS
        for value in get_args(hints[field])
    }


def _losses(model: Any, examples: Mapping[str, Example], seed: int, stage: str, progress: Progress) -> Losses:
    """Every layout gets the same noise. The reference slot is left out, since its answer depends on the layout."""
    batch, channels, _, *size = next(iter(examples.values())).target.shape
    slots = max(len(example.times) for example in examples.values())
    losses = {}
    with flow.running(model, [batch, channels, slots, *size]) as device:
        for name, example in counted(examples.items(), len(examples), stage, progress):
            here = example.to(device)
            noises = (flow.Noise.drawn(here, [sigma], [(seed + n) % 2**64]) for n, sigma in enumerate(SIGMAS))
            losses[name] = np.array([flow.squared_error(model.model, here, n)[:, :, 1:].mean().item() for n in noises])
    if not np.isfinite(list(losses.values())).all():
        raise Refusal("The model's output is not finite, so nothing can be measured. Check the model and the LoRAs.")
    return losses
