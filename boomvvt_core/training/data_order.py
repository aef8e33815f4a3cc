"""Which examples each step sees, and with what noise.

It follows from the seed and the step alone. So a resumed run needs no random state, and any split of the same global
batch into processes, accumulation and batch is the same run.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np


@dataclass(frozen=True)
class Draw:
    example: int
    share: float  # how far towards pure noise, before the shift
    seed: int


class DataOrder:
    def __init__(self, buckets: Sequence[str], global_batch: int, seed: int) -> None:
        """Examples of one bucket have the same shapes."""
        self.buckets = np.unique(buckets, return_inverse=True)[1]
        self.size = global_batch
        self.seed = seed
        self.steps_in_epoch = -(-len(buckets) // global_batch)
        self._epoch = -1
        self._batches = np.empty(0)

    def draws(self, step: int) -> list[Draw]:
        epoch, position = divmod(step, self.steps_in_epoch)
        if epoch != self._epoch:
            self._epoch = epoch
            self._batches = self._shuffled(epoch)
        rng = np.random.default_rng([self.seed, 1, step])
        # One draw from each equal part of the range, which steadies the loss of a small batch.
        shares = (rng.permutation(self.size) + 1 - rng.random(self.size)) / self.size
        seeds = rng.integers(2**63, size=self.size)
        return list(map(Draw, self._batches[position].tolist(), shares.tolist(), seeds.tolist()))

    def batches(self, step: int, process: int, processes: int, largest: int) -> Iterator[list[Draw]]:
        """One process's part of a step, in batches that can be stacked."""
        part = self.size // processes
        for _, alike in groupby(self.draws(step)[process * part :][:part], lambda draw: self.buckets[draw.example]):
            draws = list(alike)
            yield from (draws[start : start + largest] for start in range(0, len(draws), largest))

    def _shuffled(self, epoch: int) -> np.ndarray:
        """Sorted by bucket, so that a step is of one size and no GPU waits for another. A rare size is not repeated."""
        rng = np.random.default_rng([self.seed, 0, epoch])
        examples = np.resize(rng.permutation(len(self.buckets)), self.steps_in_epoch * self.size)
        places = rng.permutation(self.buckets.max() + 1)[self.buckets[examples]]
        return rng.permutation(examples[np.argsort(places, kind="stable")].reshape(-1, self.size))
