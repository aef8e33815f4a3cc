"""The steps of `boomvvt data` that gather real footage and photos. They need no ComfyUI."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import torch

from ..category import Category
from ..data import product_photos, review
from ..data.clips import Analyst
from ..data.folders import find_clips, poses_beside
from ..data.manifest import Kind, digest_of, read_manifest
from ..data.pairs import pairs_from_clip, pairs_from_photos
from ..data.records import AnalysedClip, GivenPair
from ..data.step import Step, Work
from ..data.vision_language import VisionLanguageModel
from ..errors import Refusal
from ..host import catalogue, startup
from ..host.catalogue import ModelFile
from ..host.processes import processes
from ..pose.dwpose import DWPose
from ..progress import Progress
from ..region.sam import Sam
from .downloads import obtain

Summary = dict[str, Any] | None


def clips(options: Namespace, progress: Progress) -> Summary:
    found = list(find_clips(options.folder, Category(options.category), options.set))
    needs = not all(clip.poses for clip in found), not all(clip.mask for clip in found)
    step = Step(options.set, "clips", settings_of(options, "region", "sam"), progress)
    return step.run(found, lambda: _analyst(options, *needs).analyse)


def label(options: Namespace, progress: Progress) -> Summary:
    judge, photos = judge_of(options), product_photos.find_photos(options.folder, options.set)
    step = Step(options.set, "labels", settings_of(options, "vlm_model"), progress)
    return step.run(photos, lambda: lambda photo, _: product_photos.label(photo, judge))


def group(options: Namespace, progress: Progress) -> Summary:
    judge, photos = judge_of(options), made_by(options, "label", "labels", product_photos.LabelledPhoto)
    step = Step(options.set, "groups", settings_of(options, "vlm_model"), progress)
    summary = step.run(
        product_photos.listings(photos), lambda: lambda listing, _: product_photos.regroup(listing, judge)
    )
    return summary and summary | {
        "review": str(review.write_review(options.set, read_manifest(step.manifest, GivenPair)))
    }


def pairs(options: Namespace, progress: Progress) -> Summary:
    given, rejected = made_by(options, None, "groups", GivenPair), review.rejected_in(options.set)
    given = [group for group in given if group.id not in rejected]
    given += [pair for manifest in options.manifests for pair in read_manifest(manifest, GivenPair)]
    sources: list[AnalysedClip | GivenPair] = [*made_by(options, None, "clips", AnalysedClip), *map(_with_poses, given)]
    if not sources:
        raise Refusal(f"{options.set} has no clips or groups. Run `boomvvt data clips` or `group`, or give --from.")
    if len({source.id for source in sources}) < len(sources):
        raise Refusal("Two of the manifests use the same id. Give each pair its own.")
    step = Step(options.set, "pairs", settings_of(options, "region", "sam", "per_clip", "seed"), progress)

    def prepare() -> Work[AnalysedClip | GivenPair]:
        analyst = _analyst(options, any(not s.poses for s in sources), bool(given))
        return lambda source, folder: (
            pairs_from_photos(source, folder, analyst)
            if isinstance(source, GivenPair)
            else pairs_from_clip(source, folder, options.per_clip, step.random(source))
        )

    return step.run(sources, prepare)


def _with_poses(pair: GivenPair) -> GivenPair:
    beside = [poses_beside(image) for image in pair.images]
    return pair.model_copy(update={"poses": beside}) if not pair.poses and all(beside) else pair


def made_by(options: Namespace, command: str | None, name: str, kind: type[Kind]) -> list[Kind]:
    """An earlier step's lines. With no `command` to suggest, that step is optional."""
    path = options.set / f"{name}.jsonl"
    return read_manifest(path, kind, f"Run `boomvvt data {command}` first.") if command or path.exists() else []


def settings_of(options: Namespace, *names: str) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in names}
    return {name: digest_of(value) if isinstance(value, Path) else value for name, value in values.items()}


def judge_of(options: Namespace) -> VisionLanguageModel:
    return VisionLanguageModel(options.vlm_url, options.vlm_model, options.vlm_timeout)


def fetched(options: Namespace, needed: list[ModelFile]) -> dict[ModelFile, Path]:
    if root := startup.find_comfyui():
        startup.add_to_path(root)
    return obtain(needed, options.yes)


def load_sam(options: Namespace) -> Sam | None:
    if options.region != "sam":
        return None
    return Sam(options.sam or fetched(options, [catalogue.SAM])[catalogue.SAM], processes().device)


def _analyst(options: Namespace, needs_poses: bool, needs_regions: bool) -> Analyst:
    files = list(fetched(options, [catalogue.DETECTOR, catalogue.ESTIMATOR] * needs_poses).values())
    dwpose = DWPose(files[0], files[1], torch.cuda.is_available()) if files else None
    return Analyst(dwpose, load_sam(options) if needs_regions else None)
