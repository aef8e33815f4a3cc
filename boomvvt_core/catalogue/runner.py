"""A catalogue goes through the pipeline stage by stage, so that each large model is loaded once."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ..config import TryOnConfig
from ..errors import UserError
from ..garment import read_garment
from ..host.processes import ProcessGroup
from ..masks.edit_area import EditArea
from ..media.clip import Clip
from ..messages import LOG
from ..pipeline.keyframe_edit import check_rerolls
from ..pipeline.keyframes import Keyframes
from ..pipeline.try_on import TryOnPipeline
from ..report.reporter import Reporter
from .jobs import Catalogue, GarmentJob
from .overview import review_of

Result = TypeVar("Result")


def run_catalogue(
    pipeline: TryOnPipeline,
    clip: Clip,
    catalogue: Catalogue,
    config: TryOnConfig,
    reporter: Reporter | None,
    group: ProcessGroup,
) -> None:
    """The main process fetches the models and analyses the clip. Then each takes its share of the garments."""
    bare = None
    if group.is_main:
        pipeline.prepare(clip, config)
        bare = pipeline.analyse(clip, config)
    bare = group.broadcast(bare)
    check_rerolls(bare, config.reroll)
    bare = bare.decoded(pipeline.cache.workspace)  # once for all the garments

    share = catalogue.waiting[group.index :: group.size]
    if group.size > 1:
        total = len(catalogue.waiting)
        LOG.info("Process %d of %d takes %d of %d garments.", group.index + 1, group.size, len(share), total)
    failures: dict[str, str] = {}

    def edit(job: GarmentJob) -> Keyframes:
        garment = read_garment(job.front, job.back, config.description, config.close_up)
        return pipeline.edit_keyframes(bare, garment, job.config_from(config))

    def measure(job: GarmentJob) -> EditArea:
        return pipeline.measure_edit_area(dressed[job], config)

    def sample(job: GarmentJob) -> None:
        render = pipeline.sample_video(dressed[job], areas[job], job.config_from(config))
        label = job.label.of_render(render)
        if job.keeps_video and label != job.label:
            render.cache.finish()
            from_video(job)
        else:
            result = pipeline.composite(render, config)
            label = job.label if job.keeps_video else replace(label, review=review_of(result.render))
            job.outputs.write(result, reporter, str(label), job.keeps_video)

    def from_video(job: GarmentJob) -> None:
        """For a take that the models no longer give, as after an update."""
        LOG.info("%s cannot be sampled again as it is, so its other outputs are made from it.", job.outputs.video)
        result = pipeline.paste(bare, job.outputs.video, replace(config, reroll={}, redo={}))
        job.outputs.write(result, reporter, str(job.label), keep_video=True)

    unrecorded = [job for job in share if job.label.version == 1]
    dressed = _for_each([job for job in share if job.label.version > 1], "Keyframes", edit, failures)
    areas = _for_each(list(dressed), "Edit area", measure, failures)
    _for_each(list(areas), "Video", sample, failures)
    _for_each(unrecorded, "Other outputs", from_video, failures)
    catalogue.skipped |= dict(group.gather(list(failures.items())))


def _for_each(
    jobs: list[GarmentJob], stage: str, work: Callable[[GarmentJob], Result], failures: dict[str, str]
) -> dict[GarmentJob, Result]:
    """Carries on past a garment that fails."""
    results = {}
    for number, job in enumerate(jobs, 1):
        LOG.info("%s %d of %d: %s", stage, number, len(jobs), job.front)
        try:
            results[job] = work(job)
        except UserError as why:
            failures[str(job.front)] = str(why)
            LOG.warning("Skipped %s: %s", job.front, why)
    return results
