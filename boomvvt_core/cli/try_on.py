"""boomvvt try-on."""

import json
from argparse import Namespace
from contextlib import closing

from ..catalogue.jobs import Catalogue, list_jobs
from ..catalogue.overview import write_overview
from ..catalogue.runner import run_catalogue
from ..config import TryOnConfig
from ..errors import UserError
from ..garment import read_garment
from ..host.processes import ProcessGroup
from ..media.clip import open_clip
from ..media.folders import PHOTOS, files_in
from ..outputs import Outputs
from ..pipeline.job_inputs import input_files
from ..report.reporter import Reporter
from . import keyframes as keyframes_command
from .arguments import build_parser
from .job import OUTPUTS, config_of, outputs_of, pipeline_of
from .terminal import Bars, say

NOT_IN_A_LABEL = ("clip", "garment", "back", *OUTPUTS, "look", "yes", "allow_cpu", "autotune", "reroll", "redo")


def run(options: Namespace) -> None:
    if options.dry_run:
        return _dry_run(options)
    config = config_of(options)
    clip = open_clip(str(options.clip))
    if options.output is None:
        raise UserError("Name the video to write, as in: -o result.mp4")
    outputs = outputs_of(options)
    group = ProcessGroup.join()
    with closing(Bars()) as progress:
        pipeline = pipeline_of(options, progress)
        reporter = Reporter(options.look, progress) if options.report else None
        if reporter:
            pipeline.models.extra_files += reporter.required_files
        if options.garment.is_dir() or options.output.is_dir():
            catalogue = group.broadcast(catalogue_of(options, outputs, config) if group.is_main else None)
            if catalogue.waiting:
                run_catalogue(pipeline, clip, catalogue, config, reporter, group)
        else:
            catalogue = None
            outputs.check([options.garment, options.clip, *input_files(config)])
            if group.is_main:
                outputs.write(pipeline(clip, options.garment, config), reporter)
        pipeline.close()
    group.leave()
    if group.is_main and catalogue and (catalogue.made or catalogue.present):
        page = write_overview(catalogue, outputs.video, clip.name, outputs.overwrite)
        if page:
            say(f"Look through the results in {page}")
    if group.is_main:
        print(_summary(catalogue) if catalogue else options.output)


def _dry_run(options: Namespace) -> None:
    if options.garment.is_dir():
        files_in(options.garment, PHOTOS)
        keyframes_command.run(options)
    else:
        keyframes_command.run(options, read_garment(options.garment, options.back, close_ups=options.close_up))


def catalogue_of(options: Namespace, folders: Outputs, config: TryOnConfig) -> Catalogue:
    """A label holds only the options that are not at their default, so that one added later outdates no result."""
    usual = vars(build_parser().parse_args(["try-on", "", ""]))
    given = {
        name: value for name, value in vars(options).items() if name not in NOT_IN_A_LABEL and value != usual[name]
    }
    return list_jobs(options.clip, options.garment, folders, config, given)


def _summary(catalogue: Catalogue) -> str:
    if not catalogue.made and not catalogue.present:
        raise UserError("No photo gave a result. The reasons are above.")
    return json.dumps({"made": catalogue.made, "present": catalogue.present, "skipped": catalogue.skipped}, default=str)
