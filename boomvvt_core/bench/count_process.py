"""Counting, in a process of its own: ComfyUI is started for the CPU there, whatever this one uses."""

from collections.abc import Iterable

import torch

from ..host import startup
from ..models.presets import specimens_of
from ..progress import Progress, counted
from .baselines import Shape, Sheet
from .counts import Counts
from .meters import in_new_process
from .sizes import qwen_layers, wan_sizes


def count_all(
    shapes: Iterable[Shape],
    sheets: Iterable[Sheet],
    largest: Iterable[Shape],
    models: Iterable[str],
    small: bool,
    progress: Progress,
) -> Counts:
    """`models` names those whose specimens are counted."""
    return in_new_process(_count_all, set(shapes), set(sheets), set(largest), list(models), small, progress)


def _count_all(
    shapes: set[Shape], sheets: set[Sheet], largest: set[Shape], models: list[str], small: bool, progress: Progress
) -> Counts:
    startup.start(cpu=True)
    from .counting import Counter

    with torch.inference_mode(False):
        counter = Counter(wan_sizes(small), qwen_layers(small))
        clips = {(shape.frames, shape.size) for shape in largest}
        specimens = {}
        for specimen in (each for name in models for each in specimens_of(name, small)):
            shape = Shape(specimen.frames, specimen.size)
            specimens[specimen.name] = counter.specimen(specimen, shape.small() if small else shape)
        return Counts(
            {shape: counter.window(shape) for shape in counted(shapes, len(shapes), "Counting FLOPs", progress)},
            {sheet: counter.sheet(sheet) for sheet in sheets},
            {clip: max(each.peak for each in counter.vae_passes(*clip)) for clip in clips},
            specimens,
        )
