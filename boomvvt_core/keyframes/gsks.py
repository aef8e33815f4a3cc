"""Garment-Sensitive Keyframe Sampling, as Algorithm 1 of the paper has it."""

from dataclasses import dataclass

import numpy as np

from ..config import Category
from ..geometry import Array
from ..pose.keypoints import seen

_TORSO = [(1, 8), (1, 11)]
_ARMS = [(1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7)]
_LEGS = [(8, 9), (9, 10), (11, 12), (12, 13)]
LIMB_SETS = {
    Category.UPPER: _ARMS + _TORSO,
    Category.OUTER: _ARMS + _TORSO,
    Category.LOWER: _LEGS + _TORSO,
    Category.FULL: _ARMS + _LEGS + _TORSO,
}
AREA_WEIGHT = 0.2  # the paper's lambda
MIN_INTERVAL = 4


@dataclass(frozen=True)
class Scores:
    directions: Array  # [N, limbs, 2] unit vectors; zero for a limb that was not detected
    capacity: Array  # [N]

    def difference(self, chosen: list[int]) -> Array:
        """[N] mean cosine distance from the chosen frames. A missing limb counts as no different."""
        valid = np.linalg.norm(self.directions, axis=2) > 0
        cosines = np.einsum("ild,jld->ijl", self.directions, self.directions[chosen])
        return 1 - np.where(valid[:, None] & valid[chosen], cosines, 1).mean(axis=(1, 2))


def score(points: Array, areas: Array, category: Category, area_weight: float = AREA_WEIGHT) -> Scores:
    """`areas` is the garment region's share of each frame."""
    ends = points[:, LIMB_SETS[category]].astype(np.float64)
    detected = seen(ends[:, :, 0]) & seen(ends[:, :, 1])
    limbs = (ends[:, :, 1, :2] - ends[:, :, 0, :2]) * detected[..., None]
    directions = limbs / np.maximum(np.linalg.norm(limbs, axis=2, keepdims=True), 1e-12)
    return Scores(directions, (1 - area_weight) * detected.mean(axis=1) + area_weight * areas)


def pick_paper(scores: Scores, count: int) -> list[int]:
    frames = np.arange(len(scores.capacity))
    chosen = [best(frames, scores.capacity)]
    while len(chosen) < count and len(candidates := apart_from(frames, chosen)):
        chosen.append(best(candidates, scores.difference(chosen), scores.capacity))
    return chosen


def apart_from(frames: Array, chosen: list[int], interval: int = MIN_INTERVAL) -> Array:
    return frames[(np.abs(frames[:, None] - np.array(chosen, int)) >= interval).all(axis=1)]


def best(frames: Array, *criteria: Array) -> int:
    """The highest by the first criterion, then by the next; the earliest on a tie."""
    # Rounding keeps the noise in a cosine of equal directions from breaking a tie.
    keys = [-values[frames].astype(np.float64).round(12) for values in reversed(criteria)]
    return int(frames[np.lexsort([frames, *keys])[0]])
