"""boomvvt keyframes, and any dry run."""

import json
from argparse import Namespace
from contextlib import closing
from typing import Any

from ..pipeline.planning import assumed_area, plan
from .analysis import Analysis
from .downloads import obtain
from .models import Models
from .terminal import Bars


def run(options: Namespace) -> None:
    with closing(Bars()) as progress:
        models, analysis = Models(options), Analysis(options, progress)
        keyframes = analysis.keyframes(obtain(analysis.needs, options.yes), models.layout)
    result: dict[str, Any] = {"keyframes": keyframes.frames}
    if options.dry_run:
        planned = plan(assumed_area(keyframes), models.layout, models.framing, models.limits.largest_area)
        result["windows"] = [
            {
                "start": window.frames.start,
                "frames": window.length,
                "box": [view.box.x, view.box.y, *view.box.size],
                "size": view.size,
                "steps": models.steps,
            }
            for window, view in planned.items()
        ]
    print(json.dumps(result))
