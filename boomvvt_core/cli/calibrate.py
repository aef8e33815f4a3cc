"""boomvvt calibrate."""

import json
from argparse import Namespace
from contextlib import closing

import torch

from ..errors import UserError
from ..models.wan_animate.layout import METADATA_KEY, NAMED
from ..models.wan_animate.remembered_layouts import remember
from ..pipeline.try_on import TryOnPipeline
from .downloads import consent
from .job import chosen_models, config_of
from .terminal import Bars, say


def run(options: Namespace) -> None:
    if not (options.appearance_lora or options.location_lora):
        raise UserError("Name the LoRAs to calibrate, with --appearance-lora and --location-lora.")
    config = config_of(options)
    _, backbone = chosen_models(options)
    with closing(Bars()) as progress, torch.inference_mode():
        pipeline = TryOnPipeline(None, backbone, progress=progress, download=consent(options.yes))
        keyframes = pipeline.analyse(pipeline.prepare(options.clip, config), config)
        from ..training.calibration import calibrate  # imports ComfyUI, which has only now been started

        pipeline.models.release(but=backbone)
        ranking = calibrate(keyframes, backbone.components(config), config, progress)

    lora = backbone.loras(config).deciding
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
