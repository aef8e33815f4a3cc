"""boomvvt composite: another tool's result, finished as `try-on` finishes its own."""

from argparse import Namespace
from contextlib import closing

from ..host import model_files
from ..media.counterpart import frames_like
from ..outputs import reporter_for
from ..pipeline.job_inputs import as_clip, counterpart_of, input_files
from ..pipeline.try_on import TryOnPipeline
from .downloads import consent
from .job import config_of, outputs_of
from .terminal import Bars


def run(options: Namespace) -> None:
    config = config_of(options)
    clip = as_clip(options.clip, config)
    generated = counterpart_of(clip, options.generated)
    frames_like(generated, clip)
    outputs = outputs_of(options)
    outputs.check([options.clip, options.generated, *input_files(config)])
    with closing(Bars()) as progress:
        pipeline = TryOnPipeline(progress=progress, download=consent(options.yes))
        reporter = reporter_for(outputs, options.look, pipeline)
        if config.uses_sam:
            pipeline.models.extra_files.append(model_files.TRACKER)
        keyframes = pipeline.analyse(pipeline.prepare(clip, config, outputs=outputs.files), config)
        outputs.write(pipeline.paste(keyframes, generated, config), reporter)
        pipeline.close()
    print(options.output)
