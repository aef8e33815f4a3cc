"""What was counted for each shape of window and of sheet."""

from dataclasses import dataclass

from ..geometry import Size
from .baselines import Shape, Sheet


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
class SpecimenCount:
    """Of a model that is not the paper's."""

    shape: Shape
    step: Pass  # one pass of the network
    passes: int  # in a standard job
    usual_flops: int  # of the paper's model for the same still or window, on the guided route
    vae_peak: int
    gigabytes: float  # of its weights, or of one expert's


@dataclass(frozen=True)
class Counts:
    windows: dict[Shape, WindowCount]
    sheets: dict[Sheet, Pass]  # one step
    vae_peaks: dict[tuple[int, Size], int]  # by frames and size
    specimens: dict[str, SpecimenCount]  # by name

    def sampling_flops(self, shape: Shape, steps: int) -> int:
        count = self.windows[shape]
        return count.first_step.flops + (steps - 1) * count.later_step.flops
