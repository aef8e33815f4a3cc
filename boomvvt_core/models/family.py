"""What a model's folder offers to the command line, the nodes and the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..host.distillation import Distillation, find_distillation
from ..host.model_files import ModelFile
from ..host.model_spec import ModelSpec


@dataclass(frozen=True)
class PluggedModel:
    """A MODEL, and the files that a graph loads for it."""

    model: Any
    checkpoints: list[str] = field(default_factory=list)
    loras: dict[str, Path | None] = field(default_factory=dict)  # by name


@dataclass(frozen=True, kw_only=True)
class Plugged:
    """The networks that are plugged into a node."""

    model: PluggedModel
    low_noise_model: PluggedModel | None = None
    text_encoder: Any
    vae: Any
    clip_vision: Any = None
    origin: str  # a key for the nodes and files that they came from
    said_merged: bool = False

    def distillation(self, spec: ModelSpec, of: PluggedModel | None = None) -> Distillation:
        of = of or self.model
        return find_distillation(of.model, spec, of.checkpoints, of.loras, self.said_merged)


@dataclass(frozen=True)
class StandIn:
    """A small network that takes a published file's place in a workflow."""

    part: str  # its name on the miniature's loader
    builder: str  # as in "klein.networks:tiny_klein", since it imports ComfyUI


@dataclass(frozen=True, kw_only=True)
class Family:
    spec: ModelSpec
    presets: dict[str, Callable[..., Any]]  # from ModelConfig's options. A preset that is not here takes the default's
    plugged: Callable[[Plugged], Any]
    stand_ins: dict[ModelFile, StandIn]
    specimens: str = ""  # names a function that lists them. The paper's models have a fuller benchmark of their own
