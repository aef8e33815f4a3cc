"""What was counted for each shape of window and of sheet."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch

from ..geometry import Size
from ..host import startup
from ..progress import Progress, counted
from .ways import Shape, Sheet


@dataclass(frozen=True)
class Pass:
    flops: int
    peak: int  # bytes of live tensors, beside the weights


@dataclass(frozen=True)
class WindowCount:
    first_step: Pass
    later_step: Pass
    encode: Pass  # of one clip. These two have no peak
    decode: Pass


@dataclass(frozen=True)
class Counts:
    windows: dict[Shape, WindowCount]
    sheets: dict[Sheet, Pass]  # one step
    vae_peaks: dict[tuple[int, Size], int]  # by frames and size

    def sampling_flops(self, shape: Shape, steps: int) -> int:
        count = self.windows[shape]
        return count.first_step.flops + (steps - 1) * count.later_step.flops


def count_all(
    shapes: Iterable[Shape], sheets: Iterable[Sheet], largest: Iterable[Shape], small: bool, progress: Progress
) -> Counts:
    """ComfyUI is started for the CPU, so call this in a process that will not use the GPU."""
    startup.start(cpu=True)
    from ..host.architectures import architectures
    from .counting import Counter

    with torch.inference_mode(False):
        counter, shapes = Counter(architectures(small)), set(shapes)
        clips = {(shape.frames, shape.size) for shape in largest}
        return Counts(
            {shape: counter.window(shape) for shape in counted(shapes, len(shapes), "Counting FLOPs", progress)},
            {sheet: counter.sheet(sheet) for sheet in set(sheets)},
            {clip: max(each.peak for each in counter.vae_passes(*clip)) for clip in clips},
        )
