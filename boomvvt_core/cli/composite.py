"""boomvvt composite: another tool's result, finished as `try-on` finishes its own."""

from argparse import Namespace
from contextlib import closing

from ..host import model_files
from ..media.clip import open_clip
from ..media.counterpart import frames_like
from ..pipeline.job_inputs import input_files
from ..pipeline.try_on import TryOnPipeline
from ..report.reporter import Reporter
from .downloads import consent
from .job import config_of, outputs_of
from .terminal import Bars


def run(options: Namespace) -> None:
    config = config_of(options)
    clip = open_clip(str(options.clip))
    generated = open_clip(str(options.generated))
    frames_like(generated, clip)
    outputs = outputs_of(options)
    outputs.check([options.clip, options.generated, *input_files(config)])
    with closing(Bars()) as progress:
        pipeline = TryOnPipeline(progress=progress, download=consent(options.yes))
        reporter = Reporter(options.look, progress) if options.report else None
        if reporter:
            pipeline.models.extra_files += reporter.required_files
        if config.uses_sam:
            pipeline.models.extra_files.append(model_files.TRACKER)
        keyframes = pipeline.analyse(pipeline.prepare(clip, config), config)
        outputs.write(pipeline.paste(keyframes, generated, config), reporter)
        pipeline.close()
    print(options.output)
