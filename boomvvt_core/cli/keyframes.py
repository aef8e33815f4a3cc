"""boomvvt keyframes, and any dry run."""

import json
from argparse import Namespace
from contextlib import closing
from typing import Any

from ..host import files, startup
from ..kept.store import Store
from ..keyframes.garment import Garment
from ..pipeline.areas import assumed_area
from ..pipeline.keyframes import back_warning
from ..pipeline.planning import plan
from .analysis import Analysis
from .downloads import obtain
from .models import Models
from .terminal import Bars, say


def run(options: Namespace, garment: Garment | None = None) -> None:
    with closing(Bars()) as progress:
        models, analysis = Models(options), Analysis(options, progress)
        paths = obtain(analysis.needs, options.yes)
        store = Store(files.work_folder()) if paths and startup.find_comfyui() else None
        keyframes = analysis.keyframes(paths, models.layout, store)
        area, largest = assumed_area(keyframes), models.limits.largest_area
        planned = plan(area, models.layout, models.framing, largest, progress) if options.dry_run else {}
    if garment and garment.back is None and (warning := back_warning(keyframes.subject)):
        say(f"{warning} Give one with --back.")
    result: dict[str, Any] = {"keyframes": keyframes.frames}
    if options.dry_run:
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
