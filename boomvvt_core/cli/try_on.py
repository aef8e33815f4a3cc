"""boomvvt try-on."""

from argparse import Namespace
from contextlib import closing
from functools import partial

from ..catalogue.inputs import Inputs
from ..catalogue.jobs import Catalogue, list_jobs
from ..catalogue.photos import folder_requests
from ..errors import UserError
from ..garment import read_garment
from ..host.processes import ProcessGroup
from ..media.folders import PHOTOS, files_in
from ..outputs import reporter_for
from ..pipeline.job_inputs import as_clip, input_files
from . import catalogue
from . import keyframes as keyframes_command
from .job import config_of, outputs_of, pipeline_of
from .terminal import Bars, say


def run(options: Namespace) -> None:
    if options.dry_run:
        _dry_run(options)
    elif options.output is None:
        raise UserError("Name the video to write, as in: -o result.mp4")
    elif options.garment.is_dir() or options.output.is_dir():
        catalogue.run(options, partial(_listing, options), f"Garments on {options.clip.name}", "photo")
    else:
        _one_video(options)


def catalogue_of(options: Namespace, inputs: Inputs) -> Catalogue:
    config = config_of(options)
    given = catalogue.labelled_options(options)
    suffix = catalogue.suffix_of(options)
    requests = folder_requests(options.clip, options.garment, config, given, suffix, options.layer)
    listed = list_jobs(requests, outputs_of(options), inputs, config)
    for photo, why in listed.skipped.items():
        say(f"Skipped {photo}: {why}")
    return listed


def _listing(options: Namespace, inputs: Inputs) -> Catalogue:
    inputs.part(options.clip, config_of(options))  # a bad clip is no photo's fault, and is refused before it is hashed
    return catalogue_of(options, inputs)


def _one_video(options: Namespace) -> None:
    config = config_of(options)
    clip = as_clip(options.clip, config)
    if options.format and options.output.suffix.lower() != catalogue.suffix_of(options):
        raise UserError(f"--format is for a catalogue. End the name of {options.output} in .{options.format} instead.")
    outputs = outputs_of(options)
    outputs.check([options.garment, options.clip, *input_files(config)])
    group = ProcessGroup.join()
    if group.is_main:
        with closing(Bars()) as progress:
            pipeline = pipeline_of(options, progress)
            reporter = reporter_for(outputs, options.look, pipeline)
            outputs.write(pipeline(clip, options.garment, config, outputs.files), reporter)
            pipeline.close()
        print(options.output)
    group.leave()


def _dry_run(options: Namespace) -> None:
    if options.garment.is_dir():
        files_in(options.garment, PHOTOS)
        keyframes_command.run(options)
    else:
        keyframes_command.run(options, read_garment(options.garment, options.back, close_ups=options.close_up))
