"""Named layouts in the order of how much LoRAs lower the loss under each, and whether the first is a clear winner."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..geometry import Array

Losses = Mapping[str, Array]  # by layout: one for each draw of noise
LEAST_LOWERED = 0.1
LEAST_MARGIN = 0.02


@dataclass(frozen=True)
class Trial:
    layout: str
    without: Array
    with_loras: Array
    left: Array  # the share of the loss that the LoRAs leave

    @property
    def lowered(self) -> float:
        return 1 - float(self.left.mean())


@dataclass(frozen=True)
class Ranking:
    trials: list[Trial]
    doubt: str | None = None

    @classmethod
    def of(cls, without: Losses, with_loras: Losses) -> Self:
        # A layout earns nothing by confusing the base model, so no baseline counts for more than the usual one.
        usual = np.median(list(without.values()), axis=0)
        trials = [
            Trial(name, without[name], loss, loss / np.minimum(without[name], usual))
            for name, loss in with_loras.items()
        ]
        ranking = cls(sorted(trials, key=lambda trial: -trial.lowered))
        first, second = ranking.trials[:2]
        if first.lowered < LEAST_LOWERED:
            return replace(ranking, doubt="the LoRAs hardly lower the loss under any layout.")
        if ranking.margin < LEAST_MARGIN or not (first.left < second.left).all():
            return replace(ranking, doubt=f"{first.layout} and {second.layout} do about equally well.")
        return ranking

    def challenged(self, variants: Losses) -> Self:
        """`variants` each differ from the winner in one field. If one does better, the true layout has no name."""
        best = self.trials[0]
        for change, losses in sorted(variants.items(), key=lambda variant: variant[1].mean()):
            if losses.mean() < (1 - LEAST_MARGIN) * best.with_loras.mean():
                return replace(
                    self, doubt=f"{best.layout} leads, but does better with {change}, which is no named layout."
                )
        return self

    @property
    def margin(self) -> float:
        """How much less of the loss the first leaves than the second, as a share of the second's."""
        return 1 - float(self.trials[0].left.mean() / self.trials[1].left.mean())

    @property
    def winner(self) -> str | None:
        return None if self.doubt else self.trials[0].layout
