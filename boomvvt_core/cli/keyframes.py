"""boomvvt keyframes, and any dry run."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import astuple
from typing import Any

from ..garment import Garment
from ..geometry import View
from ..models.base import WindowSpec
from ..pipeline.keyframes import Keyframes, back_warning
from ..pipeline.references import reference_of
from ..pipeline.windows import Window
from .job import config_of, pipeline_of
from .terminal import Bars, say


def run(options: Namespace, garment: Garment | None = None) -> None:
    config = config_of(options)
    with closing(Bars()) as progress:
        pipeline = pipeline_of(options, progress)
        keyframes = pipeline.analyse(pipeline.prepare(options.clip, config, diffusion=False), config)
        result: dict[str, Any] = {"keyframes": keyframes.frames}
        if options.dry_run:
            spec = pipeline.window_spec(keyframes.subject, config)
            keyframes = pipeline.choose_stills(keyframes, config)
            stills = pipeline.plan_stills(keyframes, config)
            result["stills"] = [{"frame": frame} | _framing(view) for frame, view in stills.items()]
            if garment:
                result["photos"] = [astuple(box) for box in pipeline.find_product(garment, config).boxes]
            result["windows"] = [
                _described(keyframes, window, view, spec) for window, view in pipeline.plan(keyframes, config).items()
            ]
    if garment and garment.back is None and (warning := back_warning(keyframes.subject)):
        say(f"{warning} Give one with --back.")
    print(json.dumps(result))


def _described(keyframes: Keyframes, window: Window, view: View, spec: WindowSpec) -> dict[str, Any]:
    return {
        "start": window.frames.start,
        "frames": (spec.geometry.padded_length(len(window.frames)) - 1) // spec.frame_step + 1,
        "frame_step": spec.frame_step,
        **_framing(view),
        "steps": spec.steps,
        "reference": reference_of(keyframes, window.new),
    }


def _framing(view: View) -> dict[str, Any]:
    return {"box": astuple(view.box), "size": view.size}
