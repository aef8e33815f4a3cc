"""An ONNX network that takes a batch of pictures."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import Refusal
from ..geometry import Array, Size

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
ON_THE_CPU = (
    "That is slow. Uninstall onnxruntime, then reinstall an onnxruntime-gpu that was built for torch's CUDA version."
)


class Graph:
    def __init__(self, path: Path, cuda: bool) -> None:
        import onnxruntime  # slow to import, so not at ComfyUI's start

        providers: list[Any] = [CPU]
        if cuda and CUDA in onnxruntime.get_available_providers():
            onnxruntime.preload_dlls()  # finds the CUDA libraries that came with torch
            # torch's own GPU, which differs from process to process under `accelerate launch`.
            providers.insert(0, (CUDA, {"device_id": torch.cuda.current_device() if torch.cuda.is_available() else 0}))
        try:
            self.session = onnxruntime.InferenceSession(str(path), providers=providers)
        except Exception as error:  # onnxruntime's errors have no common base
            raise Refusal(f"{path.name} is not a readable ONNX model. Download it again.") from error
        self.name = path.name
        self.provider: str = self.session.get_providers()[0]
        self.input = self.session.get_inputs()[0]
        self.output_ranks = [len(output.shape) for output in self.session.get_outputs()]
        self.fell_back = cuda and self.provider != CUDA

    @property
    def status(self) -> str:
        return f"DWPose runs on {self.provider}. {ON_THE_CPU * self.fell_back}".strip()

    def input_size(self, usual: Size) -> Size:
        height, width = self.input.shape[-2:]
        return (width, height) if isinstance(width, int) and isinstance(height, int) else usual

    def __call__(self, pictures: Array) -> list[Array]:
        """[B, H, W, 3] in, each output [B, ...] out. A graph with a fixed batch of one takes them in turn."""
        batch = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2), np.float32)
        step = 1 if self.input.shape[0] == 1 else 16
        parts = [self.session.run(None, {self.input.name: batch[i : i + step]}) for i in range(0, len(batch), step)]
        return [np.concatenate(outputs) for outputs in zip(*parts, strict=True)]
