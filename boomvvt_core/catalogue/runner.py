"""A catalogue goes through the pipeline stage by stage, so that each large model is loaded once."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ..disk_space import check_room
from ..errors import UserError
from ..host.processes import ProcessGroup
from ..masks.edit_area import EditArea
from ..messages import LOG
from ..pipeline import rehearsal
from ..pipeline.early_video import encodes_early
from ..pipeline.keyframe_edit import check_rerolls
from ..pipeline.keyframes import Keyframes
from ..pipeline.try_on import TryOnPipeline
from ..pipeline.wearers import check_apart
from ..report.reporter import Reporter
from .inputs import Inputs
from .jobs import Catalogue, GarmentJob
from .overview import review_of
from .requests import Fitting

Result = TypeVar("Result")


def run_catalogue(
    pipeline: TryOnPipeline, catalogue: Catalogue, inputs: Inputs, reporter: Reporter | None, group: ProcessGroup
) -> None:
    """The main process checks the jobs and fetches the models. All share the analyses, and then the jobs."""
    if group.is_main:
        _prepare(pipeline, catalogue.waiting, inputs)
    group.wait()
    share = catalogue.waiting[group.index :: group.size]
    if group.size > 1:
        total = len(catalogue.waiting)
        LOG.info("Process %d of %d takes %d of %d jobs.", group.index + 1, group.size, len(share), total)
    analyses = _analyse(pipeline, catalogue.waiting, share, inputs, group)
    failures: dict[str, str] = {}

    def gather(job: GarmentJob) -> list[Keyframes]:
        people = []
        for fitting in job.fittings:
            keyframes = analyses[fitting.analysis]
            if isinstance(keyframes, str):
                raise UserError(keyframes)
            check_rerolls(keyframes, fitting.config.reroll)
            people.append(keyframes)
        check_apart([(keyframes.clip, keyframes.subject) for keyframes in people])
        return people

    def edit(job: GarmentJob) -> list[Keyframes]:
        people = zip(bare[job], job.fittings, strict=True)
        return [pipeline.edit_keyframes(keyframes, each.read_garment(), each.config) for keyframes, each in people]

    def measure(job: GarmentJob) -> list[EditArea]:
        return list(map(pipeline.measure_edit_area, dressed[job], [each.config for each in job.fittings]))

    def sample(job: GarmentJob) -> None:
        configs = [each.config for each in job.fittings]
        encode = not job.keeps_video and encodes_early(job.outputs.video, len(configs))
        renders = list(map(partial(pipeline.sample_video, encode=encode), dressed.pop(job), areas.pop(job), configs))
        label = job.label.of_renders(renders)
        if job.keeps_video and label != job.label:
            for render in renders:
                render.cache.finish()
            from_video(job)
        else:
            first, *others = map(pipeline.composite, renders, configs)
            result = first.together_with(*others)
            label = job.label if job.keeps_video else replace(label, review=review_of(result))
            job.outputs.write(result, reporter, str(label), job.keeps_video)

    def from_video(job: GarmentJob) -> None:
        """For a take that the models no longer give, as after an update."""
        LOG.info("%s cannot be sampled again as it is, so its other outputs are made from it.", job.outputs.video)
        first, *others = (
            pipeline.paste(keyframes, job.outputs.video, replace(each.config, reroll={}, redo={}))
            for keyframes, each in zip(bare[job], job.fittings, strict=True)
        )
        job.outputs.write(first.together_with(*others), reporter, str(job.label), keep_video=True)

    bare = _for_each(share, "", gather, failures)
    dressed = _for_each([job for job in bare if job.label.version > 1], "Keyframes", edit, failures)
    areas = _for_each(list(dressed), "Edit area", measure, failures)
    _for_each(list(areas), "Video", sample, failures)
    _for_each([job for job in bare if job.label.version == 1], "Other outputs", from_video, failures)
    catalogue.skipped |= dict(group.gather(list(failures.items())))


def _prepare(pipeline: TryOnPipeline, jobs: list[GarmentJob], inputs: Inputs) -> None:
    """As the pipeline's own `prepare`, for all the jobs together."""
    needs = []
    for job in jobs:
        for fitting in job.request.fittings:
            inputs.check_photos(fitting)
            inputs.check(fitting, job.outputs.files)
        first = job.request.fittings[0]
        files = {kind: path for kind, path in job.outputs.files.items() if kind != "video" or not job.keeps_video}
        needs += rehearsal.room_for_files(rehearsal.written_clip(inputs.clip(first), first.config), files)
    sampled = [[(inputs.clip(each), each.config) for each in job.request.fittings] for job in jobs]
    check_room([rehearsal.room_for_cache(pipeline.cache_folder, sampled), *needs])
    by_helpers = {(config.poses is None, config.uses_sam): config for people in sampled for _, config in people}
    for config in by_helpers.values():
        pipeline.models.fetch(config)


def _analyse(
    pipeline: TryOnPipeline, jobs: list[GarmentJob], share: list[GarmentJob], inputs: Inputs, group: ProcessGroup
) -> dict[Hashable, Keyframes | str]:
    """Each is made once, by one process, and kept by those whose `share` needs it. A text says why there is none."""

    def analyse(fitting: Fitting) -> Keyframes | str:
        LOG.info("Analysing %s", fitting.clip)
        try:
            return pipeline.analyse(inputs.clip(fitting), fitting.config)
        except UserError as why:
            return str(why)

    workspace = pipeline.cache.workspace  # keyframes are decoded into it once for all their garments
    distinct = list({each.analysis: each for job in jobs for each in job.request.fittings}.values())
    needed = {each.analysis for job in share for each in job.request.fittings}
    analyses: dict[Hashable, Keyframes | str] = {}
    for first in range(0, len(distinct), group.size):
        at_once = distinct[first : first + group.size]
        made = group.gather([analyse(each) for each in at_once[group.index : group.index + 1]])
        for fitting, found in zip(at_once, made, strict=True):
            if fitting.analysis in needed:
                analyses[fitting.analysis] = found if isinstance(found, str) else found.decoded(workspace)
    return analyses


def _for_each(
    jobs: list[GarmentJob], stage: str, work: Callable[[GarmentJob], Result], failures: dict[str, str]
) -> dict[GarmentJob, Result]:
    """Carries on past a job that fails."""
    results = {}
    for number, job in enumerate(jobs, 1):
        if stage:
            LOG.info("%s %d of %d: %s", stage, number, len(jobs), job.request.title)
        try:
            results[job] = work(job)
        except UserError as why:
            failures[job.request.title] = str(why)
            LOG.warning("Skipped %s: %s", job.request.title, why)
    return results
