"""boomvvt keyframes, and any dry run."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import astuple
from typing import Any

from ..config import TryOnConfig
from ..garment import Garment
from ..geometry import View
from ..models.base import WindowSpec
from ..pipeline.job_inputs import with_its_back
from ..pipeline.keyframes import Keyframes, back_warning
from ..pipeline.references import reference_of
from ..pipeline.try_on import TryOnPipeline
from ..pipeline.wearers import check_apart, further_people, own_config
from ..pipeline.windows import Window
from .job import config_of, pipeline_of
from .terminal import Bars, say


def run(options: Namespace, garment: Garment | None = None) -> None:
    config = config_of(options)
    with closing(Bars()) as progress:
        pipeline = pipeline_of(options, progress)
        clip = pipeline.prepare(options.clip, config, diffusion=False)
        keyframes = pipeline.analyse(clip, own_config(config))
        result: dict[str, Any] = {"keyframes": keyframes.frames}
        if options.dry_run:
            result |= _plan(pipeline, keyframes, garment, config)
        for photo, each in further_people(config):
            other = pipeline.analyse(clip, each)
            check_apart([(clip, keyframes.subject), (clip, other.subject)])
            plan = _plan(pipeline, other, with_its_back(photo), each)
            result.setdefault("others", []).append({"person": each.person} | plan)
    if garment and garment.back is None and (warning := back_warning(keyframes.subject)):
        say(f"{warning} Give one with --back.")
    print(json.dumps(result))


def _plan(
    pipeline: TryOnPipeline, keyframes: Keyframes, garment: Garment | None, config: TryOnConfig
) -> dict[str, Any]:
    spec = pipeline.window_spec(keyframes.subject, config)
    keyframes = pipeline.choose_stills(keyframes, config)
    stills = pipeline.plan_stills(keyframes, config)
    plan: dict[str, Any] = {"keyframes": keyframes.stills, "anchors": sorted(keyframes.spare)}
    plan["stills"] = [{"frame": frame} | _framing(view) for frame, view in stills.items()]
    if garment:
        plan["photos"] = [astuple(box) for box in pipeline.find_product(garment, config).boxes]
    windows = pipeline.plan(keyframes, config)
    plan["windows"] = [_described(keyframes, window, view, spec) for window, view in windows.items()]
    if cost := pipeline.plan_cost(keyframes.subject, windows, config):
        plan["cost"] = {"video_pflop": float(f"{cost.flops / 1e15:.3g}"), "to_wan_animate": round(cost.ratio, 2)}
        if not cost.is_usual:
            say(str(cost))
    return plan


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
