"""Finding the layout that LoRAs were trained under, from how much they lower the loss on a pair whose answer is known.

The user's clip is the answer and gives the keyframes. The source is the same clip with its garment recoloured.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args, get_type_hints

import numpy as np

from ..config import TryOnConfig
from ..errors import UserError
from ..geometry import Array
from ..host.loras import without_our_loras
from ..models import flow
from ..models.example import Example
from ..models.wan_animate.components import WanComponents
from ..models.wan_animate.controls import blacked_out, window_spec_of
from ..models.wan_animate.inputs import WindowPixels
from ..models.wan_animate.layout import NAMED, STAGE_1, Layout
from ..pipeline.keyframes import Keyframes
from ..pipeline.planning import plan
from ..pipeline.window_frames import window_request
from ..progress import Progress, counted, silent
from .examples import VideoExamples, training_area
from .ranking import Losses, Ranking

SIGMAS = (0.99, 0.95, 0.9)  # high, so that the answer comes from the inputs and not from the noisy latent
TRIED_FIELDS = ("blacked_out", "mask", "reference", "appended", "appended_pose", "appended_time", "faces")


class KnownPair:
    """One window of the clip: that with the most keyframes, which tell the most layouts apart."""

    def __init__(self, keyframes: Keyframes, models: WanComponents, config: TryOnConfig) -> None:
        for frame in keyframes.frames:
            keyframes = keyframes.with_still(frame, keyframes.clip.frame(frame))
        area = training_area(keyframes)
        spec = window_spec_of(_possible(STAGE_1, models), models.largest_area)
        planned = plan(area, spec, config)
        window = max(planned, key=lambda window: (len(window.keyframes), len(window.new)))
        view = planned[window]
        finished = keyframes.clip.frames(window.frames[: window.overlap])
        real = WindowPixels.of(window_request(keyframes, area, finished, window, view, spec))
        garment = np.array([area.old(frame, view) for frame in window.frames])
        if not garment.any():
            raise UserError("No garment was found to alter. Use a clip that shows it clearly, with its --category.")
        self.truth = real.source
        self.pixels = replace(real, source=recoloured(real.source, garment))
        self.person = np.array([blacked_out(area, frame, view, whole_person=True) for frame in window.frames])
        self.encoder = VideoExamples(models)

    def example(self, layout: Layout) -> Example:
        pixels = replace(self.pixels, blacked_out=self.person) if layout.blacked_out == "person" else self.pixels
        return self.encoder.of_pixels(layout, pixels, self.truth)


def calibrate(
    keyframes: Keyframes, adapted: WanComponents, config: TryOnConfig, progress: Progress = silent
) -> Ranking:
    """`adapted` has the LoRAs on it, and no speed LoRA."""
    bare = replace(adapted, model=without_our_loras(adapted.model))
    pair = KnownPair(keyframes, bare, config)
    tried = set[Layout]()

    def examples(layouts: Mapping[str, Layout]) -> dict[str, Example]:
        """Without face encoders, some layouts are the same."""
        made = {}
        for name, layout in counted(layouts.items(), len(layouts), "Encoding the layouts", progress):
            if (layout := _possible(layout, adapted)) not in tried:
                tried.add(layout)
                made[name] = pair.example(layout)
        return made

    named = examples(NAMED)
    without = _losses(bare.model, named, config.seed, "Measuring the base model", progress)
    ranking = Ranking.of(without, _losses(adapted.model, named, config.seed, "Measuring with the LoRAs", progress))
    if ranking.winner is None:
        return ranking
    named.clear()
    variants = examples(_variants(NAMED[ranking.winner]))
    return ranking.challenged(_losses(adapted.model, variants, config.seed, "Checking the winner", progress))


def recoloured(pictures: Array, garment: Array) -> Array:
    """Every level moves a third of the range or more, so black, white and grey change too. Folds stay."""
    mean = pictures[garment].mean(axis=0)
    altered = pictures.copy()
    altered[garment] = (pictures[garment] + np.where(mean < 128, 1, -1) * (130, 85, 110)).clip(0, 255)
    return altered


def _possible(layout: Layout, models: WanComponents) -> Layout:
    return layout if models.has_faces else layout.without_faces()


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
        raise UserError("The model's output is not finite, so nothing can be measured. Check the model and the LoRAs.")
    return losses
