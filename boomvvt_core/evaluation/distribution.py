"""FVD and VFID: the Fréchet distance between the features of the results' clips and those of real ones."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import nn
from torchmetrics.image.fid import FrechetInceptionDistance

from ..errors import UserError
from ..progress import Progress, counted
from ..threads import ahead
from .comparisons import Opened, extent, refuse_any
from .networks import as_tensor, exactly, load_i3d, load_resnext
from .scores import Score
from .videos import Video
from .weights import I3D, RESNEXT, Weights, described

SIDE = 224
Features = Callable[[torch.Tensor], torch.Tensor]  # [B, 3, T, H, W] in -1..1, to [B, width]


@dataclass(frozen=True)
class Kind:
    about: str
    length: int  # frames in a clip
    width: int
    weights: Weights
    load: Callable[[Path], Features]


def _pooled_i3d(path: Path) -> Features:
    maps = partial(load_i3d(path), return_pre_pool=True)
    return lambda clips: maps(clips).mean(dim=(2, 3, 4))


KINDS = {
    "fvd": Kind("I3D's 400 logits", 16, 400, I3D, load_i3d),
    "vfid_i3d": Kind("I3D's 1024 pooled features", 10, 1024, I3D, _pooled_i3d),
    "vfid_resnext": Kind("3D ResNeXt-101's 2048 pooled features", 10, 2048, RESNEXT, load_resnext),
}


def clip_ends(frames: int, length: int) -> list[int]:
    """Clips follow one another. The last ends with the video, and may overlap, so that no frame goes unseen."""
    return [*range(length, frames, length), frames]


def clips_of(video: Video, frames: range, length: int) -> Iterator[torch.Tensor]:
    ends = set(clip_ends(len(frames), length))
    held = deque[torch.Tensor](maxlen=length)
    for count, picture in enumerate(ahead(video.frames(frames)), 1):
        held.append(nn.functional.interpolate(as_tensor(picture), (SIDE, SIDE), mode="bilinear", antialias=True))
        if count in ends:
            yield 2 * torch.stack(list(held), dim=2) - 1


class Frechet:
    """Running sums in float64, so that memory does not grow with the number of clips."""

    def __init__(self, width: int) -> None:
        self._sums = FrechetInceptionDistance(_Given(width))

    def add(self, features: torch.Tensor, real: bool) -> None:
        self._sums.update(features.cpu().double(), real)

    def distance(self) -> float:
        return max(float(self._sums.compute()), 0)  # equal sets can round to just below


class _Given(nn.Identity):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.num_features = width


class Distribution:
    def __init__(self, name: str, opened: Opened) -> None:
        if not (opened.has("truth") or opened.has("source")):
            raise UserError(f"{name} needs real videos to compare with. Give --truth or --sources.")
        self.name = name
        self.kind = KINDS[name]
        self.role = "truth" if opened.has("truth") else "source"
        self.pairs = opened.pairs(self.role, name)
        self.needs = [self.kind.weights]
        length = self.kind.length
        what = f"These have too few frames for {name}'s clips of {length}"
        remedy = "Leave it out of --metrics."
        refuse_any(self.pairs, lambda pair: len(pair.frames) < length and str(len(pair.frames)), what, remedy)
        self.count = sum(len(clip_ends(len(pair.frames), length)) for pair in self.pairs)
        if self.count < 2:
            raise UserError(
                f"There are too few samples for {name}: 1 clip of {length} frames, where it needs 2. {remedy}"
            )

    def load(self, paths: Mapping[Weights, Path]) -> None:
        path = paths[self.kind.weights]
        self.features = self.kind.load(path)
        self.weights = described(self.kind.weights, path)

    def measure(self, progress: Progress) -> list[Score]:
        frechet = Frechet(self.kind.width)
        with exactly():
            for pair in counted(self.pairs, len(self.pairs), self.name, progress):
                for video, real in ((pair.result, False), (pair.other, True)):
                    for clip in clips_of(video, pair.frames, self.kind.length):
                        frechet.add(self.features(clip), real)
            return [Score(self.name, frechet.distance(), self._protocol(), higher_is_better=False)]

    def _protocol(self) -> str:
        few = (
            f". Too few samples to estimate a covariance of {self.kind.width} features, so the figure is biased upwards"
        )
        return (
            f"{self.kind.about} ({self.weights}), against the {self.role} videos; {self.count} clips a side of "
            f"{self.kind.length} frames, end to end, covering {extent(self.pairs)}; RGB, stretched to {SIDE}x{SIDE}, "
            f"in -1..1; float64 statistics{few * (self.count <= self.kind.width)}. Compare only at equal clip counts"
        )
