"""One job through the pipeline, timed by stage."""

import time
from pathlib import Path
from typing import Any

from ..config import TryOnConfig
from ..media.clip import open_clip
from ..pipeline.try_on import TryOnPipeline
from .meters import Peak, Stopwatch, ram_in_use

# The pipeline's methods, and the figure that each counts towards.
STAGES = {
    "prepare": "checks",
    "detect_poses": "people",
    "follow_person": "people",
    "mask_garment": "region",
    "choose_keyframes": "keyframes",
    "edit_keyframes": "keyframes",
    "measure_edit_area": "keyframes",
    "sample_video": "windows",
}


def timed_job(pipeline: TryOnPipeline, path: str, config: TryOnConfig, result: Path) -> dict[str, Any]:
    """The clip's first frame stands in for the garment's photo."""
    stage = Stopwatch()
    for method, name in STAGES.items():
        stage.watch(pipeline, method, name)
    cpu = time.process_time()
    with Peak(ram_in_use) as ram:
        with stage("checks"):
            clip = open_clip(path)
        made = pipeline(clip, clip.frame(0), config, {"video": result})
        with stage("result"):
            made.save(result)
    figures = {"seconds": sum(stage.seconds.values()), "cpu_seconds": time.process_time() - cpu, "ram_gib": ram.gib}
    made.render.cache.finish()
    pipeline.close()
    return figures | {"stages": dict(stage.seconds)}
