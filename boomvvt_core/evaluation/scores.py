"""What a metric gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..progress import Progress
from .weights import Weights


@dataclass(frozen=True)
class Score:
    name: str
    value: float | None  # None: missing
    protocol: str
    higher_is_better: bool
    by_case: dict[str, float | None] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # by case: a judge's, or why there is no score
    labelled_by: str | None = None

    @property
    def figure(self) -> str:
        return figure_of(self.value)


class Metric(Protocol):
    """Construction refuses the cases that it cannot score, and `load` the weights that do not fit."""

    @property
    def needs(self) -> Sequence[Weights]: ...

    def load(self, paths: Mapping[Weights, Path]) -> None: ...

    def measure(self, progress: Progress) -> list[Score]: ...


def figure_of(value: float | None) -> str:
    return "missing" if value is None else f"{value:.5g}"
