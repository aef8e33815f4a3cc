"""A whole job on the models that are installed, from an empty cache: by stage, and by network."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..config import Quality, TryOnConfig
from ..errors import UserError
from ..host import startup
from ..masks.sam import Sam
from ..masks.tracker import Tracker
from ..media.clip import Clip
from ..models.from_files import Loaded
from ..pipeline.try_on import TryOnPipeline
from ..pose.dwpose import DWPose
from ..progress import Progress
from .meters import Stopwatch, in_new_process
from .stages import timed_job

LOADING = "loading"


def measure(
    clip: Clip, config: TryOnConfig, models: dict[str, Any], folder: Path, progress: Progress
) -> dict[str, Any]:
    """`models` are the arguments of `from_preset`. Each job has a new process, as on the command line."""
    jobs = {}
    for quality in (Quality.STANDARD, Quality.DRAFT):
        progress(f"Timing a whole job: {quality}", 0, 1)
        given = replace(config, quality=quality, check_stills=False)  # a still that is drawn again would count twice
        try:
            jobs[quality.value] = in_new_process(_job, str(clip.source), given, models, folder)
        except UserError as why:
            return {"not_timed": str(why).rstrip(".")}
    chosen = {"models": models["preset"]} | {name: models[name] for name in ("image_editor", "video_backbone")}
    return {"clip": clip.name, "size": clip.size, "frames": len(clip), **chosen, "jobs": jobs}


def _job(path: str, config: TryOnConfig, models: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Imports are not timed."""
    startup.start(dynamic_vram=True)
    from ..host import autotune, sampling

    with TemporaryDirectory(dir=folder) as work:
        pipeline = TryOnPipeline.from_preset(**models, cache_dir=work)
        editor = pipeline.models.image_editor
        backbone = pipeline.models.video_backbone
        parts: dict[str, list[tuple[Any, str]]] = {
            LOADING: [(Loaded, "get"), (DWPose, "__init__"), (Sam, "__init__"), (Tracker, "__init__")],
            "choosing kernels": [(autotune.Autotuner, "settle")],
            "DWPose": [(DWPose, "__call__")],
            "SAM": [(Sam, "look_at"), (Sam, "masks")],
            "text and vision encoders": [(editor, "encode_prompt"), (backbone, "encode_prompt")],
            "image model": [(editor, "edit")],
            "video model": [(backbone, "denoise")],
            "VAE": [(sampling, "encode"), (sampling, "decode")],
            "tracker": [(Tracker, "_encode"), (Tracker, "_step")],
        }
        network = Stopwatch()
        for name, methods in parts.items():
            for owner, method in methods:
                network.watch(owner, method, name)  # for good, but this process ends with the job
        figures = timed_job(pipeline, path, config, Path(work) / "result.mp4")
    seconds = {name: network.seconds[name] for name in parts}
    return figures | {"networks": seconds, "seconds_once_loaded": figures["seconds"] - seconds[LOADING]}
