"""A garment's colours and their shares, and how far one such palette is from another."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Array
from .light import linear_to_lab

LIGHTNESS = 0.45  # its weight; folds and shadows change it
HUE = 2.0  # its weight; little but the dye changes it
SLACK = 0.06  # for each unit of chroma
UNIFORM = 0.01  # a variance that is not worth a split


@dataclass(frozen=True, eq=False)
class Palette:
    colours: Array  # [n, 3], linear RGB
    shares: Array  # [n], which sum to 1

    @property
    def variety(self) -> float:
        """The mean difference between two pixels."""
        lab = linear_to_lab(self.colours)
        return float(self.shares @ colour_costs(lab, lab) @ self.shares)


def palette_of(linear: Array, count: int) -> Palette:
    """From [pixels, 3]. The widest group is split until there are enough, so a small logo gets a colour of its own."""
    points = linear_to_lab(linear) * np.array([LIGHTNESS, 1, 1])
    groups = [np.arange(len(points))]
    spreads = [_spread(points)]
    while len(groups) < count and max(spreads) > len(points) * UNIFORM:
        widest = int(np.argmax(spreads))
        spreads.pop(widest)
        members = groups.pop(widest)
        centred = points[members] - points[members].mean(axis=0)
        beyond = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1] > 0
        for half in (members[beyond], members[~beyond]):
            groups.append(half)
            spreads.append(_spread(points[half]))
    colours = np.array([linear[members].mean(axis=0) for members in groups])
    return Palette(colours, np.array([len(members) for members in groups]) / len(points))


def colour_costs(worn: Array, product: Array) -> Array:
    """[..., worn, product] from two sets of Lab colours. As in CIE94, a vivid colour may differ more."""
    first = worn[..., :, None, :]
    chroma = np.hypot(first[..., 1], first[..., 2])
    wanted = np.hypot(product[:, 1], product[:, 2])
    difference = first - product
    in_chroma = chroma - wanted
    in_hue = np.sqrt(np.maximum(difference[..., 1] ** 2 + difference[..., 2] ** 2 - in_chroma**2, 0))
    slack = 1 + SLACK * (chroma + wanted) / 2
    return np.sqrt((LIGHTNESS * difference[..., 0]) ** 2 + (in_chroma / slack) ** 2 + (HUE * in_hue / slack) ** 2)


def transport(costs: Array, supply: Array, room: Array, moved: float) -> float:
    """The mean cost of the cheapest way to move that share of the supply into the room: a partial earth mover's."""
    # What is not moved goes to a sink, at no cost. OpenCV leaves the spare room empty.
    with_sink = np.column_stack([costs, np.zeros(len(costs))]).astype(np.float32)
    sources = supply.astype(np.float32)[:, None]
    sinks = np.append(np.minimum(room, 1), 1 - moved).astype(np.float32)[:, None]
    flow = cv2.EMD(sources, sinks, cv2.DIST_USER, with_sink)[2]
    return float((flow * with_sink).sum()) / moved


def _spread(points: Array) -> float:
    return float(points.var(axis=0).sum() * len(points))
