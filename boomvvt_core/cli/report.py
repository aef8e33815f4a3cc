"""boomvvt report: the checks of `try-on --report`, on a result from any method."""

import json
from argparse import Namespace
from contextlib import closing
from dataclasses import replace

from ..errors import UserError
from ..garment import read_garment
from ..media.counterpart import frames_like
from ..media.destinations import check_not_an_input
from ..outputs import check_report
from ..pipeline.job_inputs import as_clip, counterpart_of, input_files
from ..pipeline.try_on import TryOnPipeline
from ..report.references import references_in
from ..report.report_input import ReportInput
from ..report.reporter import Reporter
from ..report.writers import figures_of
from .downloads import consent
from .job import config_of
from .terminal import Bars


def run(options: Namespace) -> None:
    config = config_of(options)
    if config.back and not options.garment:
        raise UserError("--back goes with the photo of the front. Give that with --garment.")
    photos = [options.garment] if options.garment else []
    check_not_an_input(options.output, [options.clip, options.result, *photos, *input_files(config)])
    garment = read_garment(options.garment, config.back) if options.garment else None
    check_report(options.output, options.overwrite)
    clip = as_clip(options.clip, config)
    result = frames_like(counterpart_of(clip, options.result), clip)
    with closing(Bars()) as progress:
        reporter = Reporter(options.look, progress)
        pipeline = TryOnPipeline(progress=progress, download=consent(options.yes))
        pipeline.models.extra_files += reporter.required_files
        keyframes = references_in(pipeline.analyse(pipeline.prepare(clip, config), config), result)
        keyframes = keyframes.decoded(pipeline.cache.workspace)
        if garment:
            keyframes = replace(keyframes, product=pipeline.find_product(garment, config))
        area = pipeline.measure_edit_area(keyframes, config)
        report = reporter.write(ReportInput(keyframes, area, result), options.output)
    print(json.dumps(figures_of(report)))
