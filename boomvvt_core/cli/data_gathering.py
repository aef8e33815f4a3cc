"""The steps of `boomvvt data` that gather real footage and photos. They need no ComfyUI."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..config import Category
from ..errors import UserError
from ..host import model_files
from ..host.processes import processes
from ..masks.sam import Sam
from ..pose.dwpose import DWPose
from ..progress import Progress
from ..training.data import product_photos, review
from ..training.data.clips import Analyst
from ..training.data.discovery import find_clips, poses_beside
from ..training.data.manifest import Kind, digest_of, read_manifest
from ..training.data.pairs import pairs_from_clip, pairs_from_photos
from ..training.data.records import AnalysedClip, GivenPair
from ..training.data.step import Step, Work
from ..training.data.vision_language import VisionLanguageModel
from .downloads import fetch

Summary = dict[str, Any] | None


def clips(options: Namespace, progress: Progress) -> Summary:
    found = list(find_clips(options.folder, Category(options.category), options.set))
    needs = not all(clip.poses for clip in found), not all(clip.mask for clip in found)
    step = Step(options.set, "clips", step_settings(options, "region", "sam"), progress)
    return step.run(found, lambda: _analyst(options, *needs).analyse)


def label(options: Namespace, progress: Progress) -> Summary:
    judge = judge_of(options)
    photos = product_photos.find_photos(options.folder, options.set)
    step = Step(options.set, "labels", step_settings(options, "vlm_model"), progress)
    return step.run(photos, lambda: lambda photo, _: product_photos.label(photo, judge))


def group(options: Namespace, progress: Progress) -> Summary:
    review.check_page(options.set)
    judge = judge_of(options)
    photos = made_by(options, "label", "labels", product_photos.LabelledPhoto)
    step = Step(options.set, "groups", step_settings(options, "vlm_model"), progress)
    summary = step.run(
        product_photos.listings(photos), lambda: lambda listing, _: product_photos.regroup(listing, judge)
    )
    return summary and summary | {
        "review": str(review.write_review(options.set, read_manifest(step.manifest, GivenPair)))
    }


def pairs(options: Namespace, progress: Progress) -> Summary:
    given = made_by(options, None, "groups", GivenPair)
    rejected = review.rejected_in(options.set)
    given = [group for group in given if group.id not in rejected]
    given += [pair for manifest in options.manifests for pair in read_manifest(manifest, GivenPair)]
    sources: list[AnalysedClip | GivenPair] = [*made_by(options, None, "clips", AnalysedClip), *map(_with_poses, given)]
    if not sources:
        raise UserError(f"{options.set} has no clips or groups. Run `boomvvt data clips` or `group`, or give --from.")
    if len({source.id for source in sources}) < len(sources):
        raise UserError("Two of the manifests use the same id. Give each pair its own.")
    step = Step(options.set, "pairs", step_settings(options, "region", "sam", "per_clip", "seed"), progress)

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


def step_settings(options: Namespace, *names: str) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in names}
    return {name: digest_of(value) if isinstance(value, Path) else value for name, value in values.items()}


def judge_of(options: Namespace) -> VisionLanguageModel:
    return VisionLanguageModel(options.vlm_url, options.vlm_model, options.vlm_timeout)


def load_sam(options: Namespace) -> Sam | None:
    if options.region != "sam":
        return None
    return Sam(options.sam or fetch([model_files.SAM], options.yes)[model_files.SAM], processes().device)


def _analyst(options: Namespace, needs_poses: bool, needs_regions: bool) -> Analyst:
    dwpose = None
    if needs_poses:
        detector, estimator = fetch([model_files.DETECTOR, model_files.ESTIMATOR], options.yes).values()
        dwpose = DWPose(detector, estimator, processes().device.type)
    return Analyst(dwpose, load_sam(options) if needs_regions else None)
