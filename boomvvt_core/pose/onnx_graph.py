"""An ONNX network that takes a batch of pictures: in onnxruntime, or failing that in OpenCV."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from ..errors import UserError
from ..geometry import Array, Size
from .onnx_package import onnx_package

CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
OPENCV = "OpenCV"
OTHER_GPUS = {
    "MIGraphXExecutionProvider": {},
    "ROCMExecutionProvider": {},
    "DmlExecutionProvider": {},
    "OpenVINOExecutionProvider": {"device_type": "GPU"},
}
GPUS = ("cuda", "xpu")  # as torch names them; a Radeon is "cuda" too


def open_graph(path: Path, device: str) -> "Graph":
    try:
        return RuntimeGraph(path, device) if find_spec("onnxruntime") else OpenCvGraph(path)
    except ImportError as error:
        raise UserError(f"onnxruntime cannot be imported ({error}). {remedy()}") from error
    except Exception as error:  # onnxruntime's errors have no common base
        raise UserError(f"{path.name} is not a readable ONNX model. Download it again.") from error


def status_of(provider: str, is_slow: bool) -> str:
    return f"DWPose runs on {provider}. That is slow. {remedy()}" if is_slow else f"DWPose runs on {provider}."


def remedy() -> str:
    install = f'pip install "{onnx_package()}"'
    if installed := packages_distributions().get("onnxruntime"):
        return f"In ComfyUI's Python, run: pip uninstall {' '.join(sorted(set(installed)))}, and then: {install}"
    return f"In ComfyUI's Python, run: {install}"


class Graph(ABC):
    name: str
    provider: str
    is_slow: bool  # whether another package would be faster

    @property
    def status(self) -> str:
        return status_of(self.provider, self.is_slow)

    def input_size(self, usual: Size) -> Size:
        return usual

    def __call__(self, pictures: Array) -> list[Array]:
        """[B, H, W, 3] in, each output [B, ...] out."""
        batch = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2), np.float32)
        return [np.concatenate(outputs) for outputs in zip(*self._run(batch), strict=True)]

    @abstractmethod
    def output_ranks(self, usual: Size) -> list[int]: ...

    @abstractmethod
    def _run(self, batch: Array) -> Iterator[Sequence[Any]]:
        """The outputs for each part of the batch."""


class RuntimeGraph(Graph):
    def __init__(self, path: Path, device: str, converted: bytes | None = None) -> None:
        import onnxruntime  # slow to import, so not at ComfyUI's start

        available = onnxruntime.get_available_providers() if device in GPUS else []
        providers: list[Any] = [(name, options) for name, options in OTHER_GPUS.items() if name in available]
        if CUDA in available and torch.version.cuda:
            if hasattr(onnxruntime, "preload_dlls"):
                onnxruntime.preload_dlls()  # finds the CUDA libraries that came with torch
            # torch's own GPU, which differs from process to process under `accelerate launch`.
            providers = [(CUDA, {"device_id": torch.cuda.current_device() if torch.cuda.is_available() else 0})]
        self.session = onnxruntime.InferenceSession(converted or str(path), providers=[*providers, CPU])
        self.name = path.name
        self.provider = self.session.get_providers()[0]
        self.is_slow = device in GPUS and self.provider == CPU
        self.input = self.session.get_inputs()[0]

    def input_size(self, usual: Size) -> Size:
        height, width = self.input.shape[-2:]
        return (width, height) if isinstance(width, int) and isinstance(height, int) else usual

    def output_ranks(self, usual: Size) -> list[int]:
        return [len(output.shape) for output in self.session.get_outputs()]

    def _run(self, batch: Array) -> Iterator[Sequence[Any]]:
        step = 1 if self.input.shape[0] == 1 else 16
        for start in range(0, len(batch), step):
            yield self.session.run(None, {self.input.name: batch[start : start + step]})


class OpenCvGraph(Graph):
    """On the CPU, and only at the published models' input sizes."""

    provider = OPENCV
    is_slow = True

    def __init__(self, path: Path) -> None:
        self.network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        self.name = path.name

    def output_ranks(self, usual: Size) -> list[int]:
        try:
            return [output.ndim for output in self(np.zeros((1, *usual[::-1], 3)))]
        except cv2.error as error:
            raise UserError(f"OpenCV cannot run {self.name}. {remedy()}") from error

    def _run(self, batch: Array) -> Iterator[Sequence[Any]]:
        for picture in batch:
            self.network.setInput(picture[None])
            # By name, since OpenCV keeps no order among outputs. DWPose's are simcc_x and simcc_y.
            yield [
                output.copy() for output in self.network.forward(sorted(self.network.getUnconnectedOutLayersNames()))
            ]
