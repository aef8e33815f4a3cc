"""DWPose in half precision, on a card where that is faster and finds the same people and joints."""

import copy
from collections.abc import Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import torch

from ..cache.code import code_key
from ..cache.disk import Cache
from ..geometry import Array
from ..pose.dwpose import DWPose
from ..pose.keypoints import Crowd, seen
from ..pose.onnx_graph import RuntimeGraph
from .autotune import Autotuner, Judge, Kernel, Kernels, NotFiniteError, Sample

SAME_PLACE = 0.005  # of a person's extent, which is about three of the estimator's bins
SAME_SCORE = 0.1  # scores only say whether a joint is seen
OTHER_PEOPLE = 2.0  # an error beyond the limit
HALF = Kernel("half precision", "precision", None)
IN_ARCHIVE = "half.onnx"


def faster(dwpose: DWPose, cache: Cache) -> "FastDWPose | None":
    """None where there is nothing to choose from."""
    if dwpose.device != "cuda" or dwpose.estimator.is_slow or not find_spec("onnx"):
        return None
    return FastDWPose(dwpose, cache)


class FastDWPose:
    """Is called as DWPose is. The choice is made on the first frames that show someone."""

    def __init__(self, plain: DWPose, cache: Cache) -> None:
        import onnxruntime

        self.plain = plain
        self.cache = cache
        self.software = f"onnxruntime {onnxruntime.__version__}, {plain.estimator.provider}"
        form = code_key("host.fast_dwpose"), plain.files
        self.tuner = Autotuner("DWPose", form, [HALF], torch.device(plain.device), self.software)
        self._is_settled = False

    def __call__(self, frames: Sequence[Array]) -> Crowd:
        find = partial(self._find, frames)
        crowd = self.tuner.run(find)
        if self._is_settled or not any(seen(people).any() for people in crowd):
            return crowd
        self._is_settled = True
        self.tuner.settle(lambda: find, _same_people)
        return crowd

    def _find(self, frames: Sequence[Array], kernels: Kernels) -> Crowd:
        return (self._halved if kernels else self.plain)(frames)

    @cached_property
    def _halved(self) -> DWPose:
        halved = copy.copy(self.plain)
        halved.detector, halved.estimator = map(self._halved_graph, self.plain.files)
        return halved

    def _halved_graph(self, file: Path) -> RuntimeGraph:
        """Converting takes seconds, so the copy is cached."""
        path = self.cache.path_for(IN_ARCHIVE, file, self.software)
        if not self.cache.has(path):
            self.cache.put(path, partial(_convert, file))
        with ZipFile(path) as archive:
            return _HalvedGraph(file, self.plain.device, archive.read(IN_ARCHIVE))


class _HalvedGraph(RuntimeGraph):
    def __call__(self, pictures: Array) -> list[Array]:
        """An overflow in the detector would pass for an empty frame."""
        outputs = super().__call__(pictures)
        if not all(np.isfinite(output).all() for output in outputs):
            raise NotFiniteError
        return outputs


def _convert(file: Path, path: Path) -> None:
    import onnx
    from onnxruntime.transformers.float16 import convert_float_to_float16

    halved = convert_float_to_float16(onnx.load(file), keep_io_types=True)
    with ZipFile(path, "w") as archive:
        archive.writestr(IN_ARCHIVE, halved.SerializeToString())


def _same_people(sample: Sample) -> Judge:
    plain = sample(())
    return lambda ours: max(map(_error, ours, plain))


def _error(ours: Array, plain: Array) -> float:
    """Of one frame. People are listed by their scores, which rounding may put in another order."""
    if len(ours) != len(plain):
        return OTHER_PEOPLE
    return max((min(_difference(one, person) for one in ours) for person in plain), default=0.0)


def _difference(ours: Array, plain: Array) -> float:
    """A joint that is not seen has no place to keep."""
    joints = seen(plain)
    scores = np.abs(ours[:, 2] - plain[:, 2]).max() / SAME_SCORE
    if not joints.any():
        return float(scores)
    extent = max(np.ptp(plain[joints, :2], axis=0).max(), 1)
    moved = np.linalg.norm(ours[joints, :2] - plain[joints, :2], axis=1).max()
    return float(max(scores, moved / (SAME_PLACE * extent)))
