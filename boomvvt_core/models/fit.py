"""Which set of models suits a machine. It goes by the files' sizes and by counted tensors: none of it is measured."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from ..config import DEFAULTS
from ..host import model_files
from ..host.model_files import ModelFile
from .presets import models_of

GIB = 2**30
RESERVED = 2 * GIB  # for the driver, the desktop and the layers that are being run
HEADROOM = 1.5  # on counted tensors, for kernels' workspaces and fragmentation
HELPERS = model_files.DETECTOR, model_files.ESTIMATOR, model_files.SAM, model_files.TRACKER


@dataclass(frozen=True)
class Machine:
    """In bytes."""

    vram: int
    ram: int
    free_disk: int


@dataclass(frozen=True)
class Needs:
    """Of a job at the default settings, in bytes. One model is loaded at a time, so each is that of the larger."""

    files: tuple[ModelFile, ...]
    least_vram: float  # with the weights streamed from RAM
    resident_vram: float  # with them on the card
    ram: float  # for a model and its encoders

    @classmethod
    def of(cls, preset: str, **options: str) -> Self:
        models = models_of(preset, **options)
        files = [model.required_files(DEFAULTS) for model in models]
        specs = [model.source.spec for model in models]
        return cls(
            files=(*dict.fromkeys(file for own in files for file in own), *HELPERS),
            least_vram=RESERVED + max(HEADROOM * spec.live_gib * GIB for spec in specs),
            resident_vram=RESERVED + max(HEADROOM * s.live_gib * GIB + size_of([s.model_file]) for s in specs),
            ram=max(map(size_of, files)),
        )

    @property
    def to_download(self) -> float:
        return size_of([file for file in self.files if model_files.find(file) is None])

    def lacking(self, machine: Machine) -> list[str]:
        """What is too small for it."""
        short = {
            "card": machine.vram < self.least_vram,
            "RAM": machine.ram < self.ram,
            "disk": machine.free_disk < self.to_download,
        }
        return [part for part, is_short in short.items() if is_short]


def size_of(files: Collection[ModelFile]) -> float:
    return 1e9 * sum(file.gigabytes for file in files)
