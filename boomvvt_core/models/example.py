"""A model's inputs together with the right answer: what training and calibration measure a loss on."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from ..geometry import Array
from .wan_animate.inputs import Encode, ModelInputs
from .wan_animate.latents import GEOMETRY

_INPUTS = ("conditioning", "generate", "pose", "faces", "appended")


@dataclass(frozen=True, eq=False)
class Example:
    """Tensors are [B, ...], and latents are the VAE's own. `target` is the answer, and `text` the encoded prompt."""

    tensors: dict[str, Tensor]
    times: tuple[int, ...] = ()  # as in ModelInputs; empty for the image model
    noised: bool = False

    @classmethod
    def of_video(cls, inputs: ModelInputs, truth: Array, encode: Encode, text: Tensor, seen: Tensor) -> Self:
        """`seen` is the reference through CLIP vision. Slot 0 is denoised along with the video, to the reference."""
        target = torch.cat([inputs.conditioning[:, :, :1], encode(truth[GEOMETRY.back_and_forth(len(truth))])], dim=2)
        given = {name: tensor for name in _INPUTS if (tensor := getattr(inputs, name)) is not None}
        return cls({"target": target, "text": text, "seen": seen, **given}, inputs.times, inputs.noised)

    @classmethod
    def of_image(cls, references: Sequence[Tensor], target: Tensor, text: Tensor) -> Self:
        return cls({"target": target, "text": text} | {f"picture{n}": r for n, r in enumerate(references)})

    @classmethod
    def stacked(cls, examples: Sequence[Self]) -> Self:
        """They must share a bucket."""
        names = examples[0].tensors
        return replace(examples[0], tensors={name: torch.cat([e.tensors[name] for e in examples]) for name in names})

    @property
    def target(self) -> Tensor:
        return self.tensors["target"]

    @property
    def bucket(self) -> Hashable:
        return self.times, self.noised, *sorted((name, *tensor.shape) for name, tensor in self.tensors.items())

    @property
    def inputs(self) -> ModelInputs:
        conditioning, generate, pose = (self.tensors[name] for name in _INPUTS[:3])
        faces, appended = map(self.tensors.get, _INPUTS[3:])
        return ModelInputs(conditioning, generate, pose, faces, appended, self.noised, self.times)

    @property
    def references(self) -> list[Tensor]:
        return [self.tensors[name] for name in sorted(self.tensors) if name.startswith("picture")]

    def to(self, device: torch.device) -> Self:
        return replace(self, tensors={name: t.to(device, torch.float32) for name, t in self.tensors.items()})
