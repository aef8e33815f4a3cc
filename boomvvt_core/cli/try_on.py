"""boomvvt try-on."""

import os
from argparse import Namespace
from contextlib import closing
from pathlib import Path

import torch

from ..errors import Refusal
from ..host import files, startup
from ..host.catalogue import ModelFile
from ..keyframes.garment import Garment
from ..media.photo import read_photo
from ..pipeline.planning import measured_area
from ..progress import Progress
from ..region.matte import Pasting
from . import keyframes as keyframes_command
from .analysis import Analysis
from .models import Models
from .terminal import Bars, say


def run(options: Namespace) -> None:
    if options.dry_run:
        _garment(options)
        return keyframes_command.run(options)
    make(options)
    print(options.output)


def _garment(options: Namespace) -> Garment:
    return Garment(read_photo(options.garment), read_photo(options.back) if options.back else None, options.description)


def make(options: Namespace, cpu: bool = False) -> None:
    garment = _garment(options)
    _check_outputs(options)
    with closing(Bars()) as progress, torch.inference_mode():
        models, analysis = Models(options), Analysis(options, progress)
        paths = models.fetch(analysis.needs + models.needs)
        startup.start(cpu)
        if models.tiny:
            models.check_miniature()
        elif not startup.has_accelerator():
            say("No GPU was found, so the full-size models will be extremely slow. Check that torch is a CUDA build.")
        _run_stages(options, garment, analysis, models, paths, progress)


def _run_stages(
    options: Namespace,
    garment: Garment,
    analysis: Analysis,
    models: Models,
    paths: dict[ModelFile, Path],
    progress: Progress,
) -> None:
    # These import ComfyUI, which has only now been started.
    from ..host.loading import release_models
    from ..pipeline.dressing import Dressing, dress_keyframes
    from ..pipeline.sampling import Sampling, VideoSampler

    keyframes = analysis.keyframes(paths, models.layout)
    say(f"Keyframes: {keyframes}")
    if keyframes.undressed:
        keyframes = dress_keyframes(
            keyframes, garment, models.load_image_models(paths), Dressing(seed=options.seed), progress
        )
        release_models()
    area = measured_area(keyframes, analysis.load_sam(paths), progress)
    release_models()

    how = Sampling(
        models.route, options.seed, models.steps, options.distillation_merged, options.clothes_only, models.framing
    )
    render = VideoSampler(models.load_video_models(paths), how).run(keyframes, area, files.work_folder(), progress)
    render.write(options.output, Pasting(), progress)
    if options.matte:
        render.write_matte(options.matte, Pasting(), progress)


def _check_outputs(options: Namespace) -> None:
    if options.output is None:
        raise Refusal("Name the video to write, as in: -o result.mp4")
    inputs = [options.clip, options.garment, options.back, options.poses, options.region]
    inputs += [file for _, file in options.still]
    if options.matte and options.matte.resolve() == options.output.resolve():
        raise Refusal("The matte and the video would be the same file. Choose another name for one.")
    for output in filter(None, (options.output, options.matte)):
        if output.exists() and any(Path(file).exists() and output.samefile(file) for file in filter(None, inputs)):
            raise Refusal(f"{output} is one of the inputs, and would be overwritten. Choose another name.")
        check_writable(output)


def check_writable(output: Path) -> None:
    if output.suffix.lower() != ".mp4" or output.is_dir():
        raise Refusal(f"Cannot write {output}: the result is an MP4 file. Choose a file name that ends in .mp4.")
    if not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise Refusal(f"Cannot write {output}: its folder is missing or read-only. Choose another.")
