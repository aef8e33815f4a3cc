"""SSIM and LPIPS: each frame against its ground truth."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from statistics import fmean

import torch
from torchmetrics.functional.image import structural_similarity_index_measure

from ..geometry import Array, Size, is_evened, resize
from ..progress import Progress, counted
from ..threads import ahead
from .comparisons import Opened, Pair, extent, refuse_any
from .networks import as_tensor, exactly, load_lpips
from .scores import Score
from .weights import LPIPS_BACKBONES, Weights, described

BORDER = 5  # half of SSIM's window
SMALLEST_SIDE = 32  # AlexNet's last layer sees nothing of a smaller picture


def ssim(result: torch.Tensor, truth: torch.Tensor) -> float:
    """torchmetrics reflects the picture at its edges, where Wang et al. and scikit-image leave a border out."""
    _, local = structural_similarity_index_measure(result, truth, data_range=1.0, return_full_image=True)
    return float(local[..., BORDER:-BORDER, BORDER:-BORDER].cpu().double().mean())


class _Paired:
    def __init__(self, name: str, opened: Opened, size: Size | None) -> None:
        self.name = name
        self.size = size
        self.pairs = opened.pairs("truth", name)

        def unlike(pair: Pair) -> str | bool:
            fits = size or is_evened(pair.result.size, pair.other.size)
            return not fits and "{}x{} against {}x{}".format(*pair.result.size, *pair.other.size)

        def small(pair: Pair) -> str | bool:
            return min(scored := size or pair.other.size) < SMALLEST_SIDE and "{}x{}".format(*scored)

        refuse_any(self.pairs, unlike, "These results are not the size of their truth", "Pass --size to resize both.")
        refuse_any(self.pairs, small, f"These are too small for {name}", f"It needs {SMALLEST_SIDE} pixels a side.")

    def _score(
        self, of_frame: Callable[[torch.Tensor, torch.Tensor], float], method: str, higher: bool, progress: Progress
    ) -> list[Score]:
        with exactly():
            means = {
                pair.name: fmean(of_frame(*map(as_tensor, both)) for both in ahead(self._frames(pair)))
                for pair in counted(self.pairs, len(self.pairs), self.name, progress)
            }
        size = "resized to {}x{}".format(*self.size) if self.size else "at the truth's size"
        protocol = f"{method}; RGB, {size}; {extent(self.pairs)}; the mean of each video's mean"
        return [Score(self.name, fmean(means.values()), protocol, higher, dict(means))]

    def _frames(self, pair: Pair) -> Iterator[list[Array]]:
        width, height = pair.other.size
        for result, truth in zip(pair.result.frames(pair.frames), pair.other.frames(pair.frames), strict=True):
            both = [result[:height, :width] if is_evened(pair.result.size, pair.other.size) else result, truth]
            yield [resize(picture, self.size) for picture in both] if self.size else both


class Ssim(_Paired):
    needs = ()

    def __init__(self, opened: Opened, size: Size | None) -> None:
        super().__init__("ssim", opened, size)

    def load(self, paths: Mapping[Weights, Path]) -> None:
        """It has no weights."""

    def measure(self, progress: Progress) -> list[Score]:
        return self._score(ssim, "11x11 Gaussian window, sigma 1.5, border left out", True, progress)


class Lpips(_Paired):
    def __init__(self, opened: Opened, size: Size | None, backbone: str) -> None:
        super().__init__("lpips", opened, size)
        self.backbone = backbone
        self.needs = [LPIPS_BACKBONES[backbone]]

    def load(self, paths: Mapping[Weights, Path]) -> None:
        (file,) = self.needs
        self.network = load_lpips(paths[file], self.backbone)
        self.method = f"version 0.1, {self.backbone} backbone ({described(file, paths[file])})"

    def measure(self, progress: Progress) -> list[Score]:
        return self._score(lambda a, b: float(self.network(a, b, normalize=True)), self.method, False, progress)
