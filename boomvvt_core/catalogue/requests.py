"""What a catalogue is asked for, whether by a folder of photos or by a job list."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..config import TryOnConfig
from ..garment import Garment, read_garment
from ..pipeline.job_inputs import GarmentFiles, picture_files

NO_EFFECT = ("look", "yes", "allow_cpu", "autotune")  # options that change no result
UNSAMPLED = ("grow", "feather", "follow_changes", "keep_face", "trim", "dress")  # these change none of its windows


@dataclass(frozen=True, eq=False)
class Fitting:
    """One person's garments, in one part of a clip."""

    clip: Path
    garment: GarmentFiles
    config: TryOnConfig

    def read_garment(self) -> Garment:
        return read_garment(self.garment.front, self.garment.back, self.garment.description, self.config.close_up)

    @property
    def analysis(self) -> tuple[Any, ...]:
        """Those fittings of a run that have the same share their keyframes."""
        config = self.config
        person = config.poses, config.person, config.also, config.frames, tuple(config.still)
        categories = config.category, *(category for category, _ in config.over)
        return self.clip, config.start, config.end, config.region, person, categories


@dataclass(frozen=True, eq=False)
class JobRequest:
    """One video."""

    title: str  # in messages: its photo, or its rows
    name: str  # of its outputs
    suffix: str
    fittings: tuple[Fitting, ...]
    inputs: list[Path]
    recipe: tuple[Any, ...]  # all that it is made from, but the clip and any second take
    sampling: tuple[Any, ...]  # the part of that which decides the first person's windows
    refusal: str = ""  # why it cannot be made, if that is known already


def in_a_label(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in NO_EFFECT}


def recipe_of(garment: GarmentFiles, options: dict[str, Any], config: TryOnConfig) -> tuple[Any, ...]:
    """`options` are those that are not at their default. Users' labels hold the key of this form."""
    return garment.front, garment.back, [sorted(options.items()), picture_files(config)]


def sampling_of(garment: GarmentFiles, options: dict[str, Any], config: TryOnConfig) -> tuple[Any, ...]:
    return recipe_of(garment, {name: value for name, value in options.items() if name not in UNSAMPLED}, config)
