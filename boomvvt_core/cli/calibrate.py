"""boomvvt calibrate."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

import torch

from ..errors import Refusal
from ..host import startup
from ..pipeline.remembered_layouts import remember
from ..video.layout import MASK_FREE, METADATA_KEY, NAMED
from .analysis import Analysis
from .models import Models
from .terminal import Bars, say


def run(options: Namespace) -> None:
    if not (options.appearance_lora or options.location_lora):
        raise Refusal("Name the LoRAs to calibrate, with --appearance-lora and --location-lora.")
    with closing(Bars()) as progress, torch.inference_mode():
        models, analysis = Models(options), Analysis(options, progress)
        paths = models.fetch(analysis.needs + models.video_needs)
        startup.start()
        from ..host.loras import without_our_loras
        from ..pipeline.calibration import calibrate

        keyframes, adapted = analysis.keyframes(paths, MASK_FREE), models.load_video_models(paths)
        bare = replace(adapted, model=without_our_loras(adapted.model))
        ranking = calibrate(keyframes, bare, adapted.model, models.framing, options.seed, progress)

    lora = models.video_loras.deciding
    if ranking.doubt:
        say(f"Unclear: {ranking.doubt} Nothing was remembered. You can still choose any layout by name.")
    elif METADATA_KEY in lora.metadata:
        say(f"The layout looks like {ranking.winner}. {lora.name} carries its own, which is still what `auto` takes.")
    else:
        note = remember(lora, NAMED[ranking.trials[0].layout])
        say(f"The layout is {ranking.winner}. `auto` now takes it, from {note}.")
    rows = [
        {"layout": trial.layout, "lowered": round(trial.lowered, 4)}
        | {"loss_without": round(trial.without.mean(), 5), "loss_with": round(trial.with_loras.mean(), 5)}
        for trial in ranking.trials
    ]
    print(json.dumps({"layout": ranking.winner, "margin": round(ranking.margin, 4), "ranking": rows}))
