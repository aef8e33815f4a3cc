"""boomvvt bench. Without clips, only the parts `around` and `job` need PyAV."""

import json
from argparse import Namespace
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import torch

from ..bench import costs, device
from ..bench.tables import tables
from ..bench.workloads import mannequin_jobs
from ..cache.workspace import Workspace
from ..config import Category, TryOnConfig
from ..errors import UserError
from ..host import model_files, model_spec, startup
from ..models.presets import AUTO, MODELS, PRESETS, family_of, names_of
from ..pose.dwpose import DWPose
from ..pose.keypoints import fit, read_entries
from ..progress import Progress, counted
from .downloads import fetch
from .terminal import Bars, say

if TYPE_CHECKING:
    from ..bench.footage import Footage

NO_GPU = {"not_timed": "there is no CUDA GPU. --small runs the same code on the CPU"}
NO_PYAV = {"not_timed": "PyAV is not installed"}


def run(options: Namespace) -> None:
    startup.require_comfyui()
    startup.add_to_path()
    _check(options)
    # A workspace, so that the next run removes the random weights of one that was killed.
    workspace = Workspace(options.scratch / "boomvvt-bench" if options.scratch else startup.cache_folder())
    files = (options.video_model, options.image_model)
    categories = [*map(Category, dict.fromkeys(options.category))]
    setup = device.Setup(workspace.path, options.minutes, options.small, options.fp8_products, *files, _timed(options))
    figures: dict[str, Any] = {}
    with closing(Bars()) as progress, torch.inference_mode():
        footage = _footage(options, progress) if options.clips else []
        jobs = _jobs(footage, categories, progress) if {"count", "device"} & set(options.parts) else []
        if "count" in options.parts:
            figures["count"] = costs.measure(jobs, Bars())
        if "around" in options.parts:
            figures["around"] = _overhead(footage, categories, options, setup.scratch, progress)
        possible = options.small or torch.cuda.is_available()
        if "job" in options.parts:  # before `device`, which leaves this process holding part of the card
            figures["job"] = _whole_job(footage, options, setup.scratch, progress) if possible else NO_GPU
        if "device" in options.parts:
            figures["device"] = device.measure(jobs[0].work, setup, progress) if possible else NO_GPU
    say(tables(figures))
    print(json.dumps(figures))


def _chosen(options: Namespace) -> tuple[str, str]:
    return names_of(options.models, options.image_editor, options.video_backbone)


def _timed(options: Namespace) -> tuple[str, ...]:
    """Every model, unless one is named."""
    if options.models != "default":
        return _chosen(options)
    return tuple(name for name in (options.image_editor, options.video_backbone) if name != AUTO) or tuple(MODELS)


def _check(options: Namespace) -> None:
    for name, file in zip(_chosen(options), (options.image_model, options.video_model), strict=True):
        if file and options.small:
            raise UserError("--small makes its own models. Leave out either it or the model files.")
        if file:
            model_spec.check_file(family_of(name).spec, file)
        if file and "device" in options.parts and name not in PRESETS["default"]:
            raise UserError(f"`device` times {name} on random weights only. Give {file.name} to --parts job.")
    if options.poses and not options.clips:
        raise UserError("--poses needs the clips that it belongs to. Name them.")
    if options.scratch and not options.scratch.is_dir():
        raise UserError(f"{options.scratch} is not a folder. Give --scratch one that exists.")


def _footage(options: Namespace, progress: Progress) -> list["Footage"]:
    from ..media.clip import open_clip
    from ..pipeline.pose import detect_people

    clips = [open_clip(str(path)) for path in options.clips]
    if not options.poses:
        detector, estimator = fetch([model_files.DETECTOR, model_files.ESTIMATOR], options.yes).values()
        dwpose = DWPose(detector, estimator, startup.helper_device().type)
        return [(clip, detect_people(clip, dwpose, progress)) for clip in clips]
    named = [options.poses / f"{path.stem}.json" if options.poses.is_dir() else options.poses for path in options.clips]
    footage = list(zip(clips, map(read_entries, named), strict=True))
    for clip, entries in footage:
        fit(entries, clip.size, len(clip))
    return footage


def _jobs(footage: list["Footage"], categories: list[Category], progress: Progress) -> list[costs.Job]:
    if not footage:
        return mannequin_jobs(categories)
    from ..bench.footage import clip_jobs

    clips = counted(footage, len(footage), "Planning the clips", progress)
    return [job for clip, entries in clips for job in clip_jobs(clip, entries, categories)]


def _overhead(
    footage: list["Footage"], categories: list[Category], options: Namespace, scratch: Path, progress: Progress
) -> dict[str, Any]:
    """On the clip with the largest frames."""
    if not find_spec("av"):
        return NO_PYAV
    from ..bench import overhead
    from ..bench.footage import drawn

    with TemporaryDirectory(dir=scratch) as folder:
        footage = footage or [drawn(Path(folder) / "mannequin.mp4", options.small)]
        clip, entries = max(footage, key=lambda each: each[0].size[0] * each[0].size[1])
        return overhead.measure(clip, entries, categories, options.longer, Path(folder), progress)


def _whole_job(footage: list["Footage"], options: Namespace, scratch: Path, progress: Progress) -> dict[str, Any]:
    """On the first clip. DWPose is timed too, unless the keypoints are given or drawn."""
    if not find_spec("av"):
        return NO_PYAV
    from ..bench import whole_job
    from ..bench.footage import drawn

    files = {"video_model": options.video_model, "image_model": options.image_model}
    editor, backbone = _chosen(options)
    preset = "tiny" if options.small else options.models
    models = {"preset": preset, "image_editor": editor, "video_backbone": backbone, **files}
    with TemporaryDirectory(dir=scratch) as folder:
        clip, entries = footage[0] if footage else drawn(Path(folder) / "mannequin.mp4", options.small)
        poses = None if footage and not options.poses else entries
        config = TryOnConfig(category=options.category[0], poses=poses, region=options.region)
        return whole_job.measure(clip, config, models, Path(folder), progress)
