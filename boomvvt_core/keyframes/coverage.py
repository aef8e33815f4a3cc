"""Further keyframes, so that every window that the sampler may plan has one of its own."""

import math
from collections.abc import Collection

import numpy as np

from ..geometry import Array
from ..pose.subject import Subject
from ..spans import split
from .gsks import Scores, best

FOR_A_WINDOW = "covers a window"
FOR_A_SHOT = "covers a shot"
FOR_A_TURN = "covers a turn"


def cover(
    subject: Subject, fit: Array, scores: Scores, chosen: Collection[int], window: int, overlap: int
) -> dict[int, str]:
    """The frames to add, each with the reason."""
    merit = scores.capacity + 0.2 * np.abs(subject.facing)
    added = {}
    for appearance in subject.appearances():
        for side in subject.sides(appearance):
            opens = side.start == appearance.start
            for cell in cells(side, window, overlap, opens):
                if not any(frame in cell for frame in chosen):
                    reason = FOR_A_WINDOW if cell.start > side.start else FOR_A_SHOT if opens else FOR_A_TURN
                    off_centre = np.abs(np.linspace(-1, 1, len(cell)))  # or two may end up side by side
                    frame = cell[best(np.arange(len(cell)), fit[cell], merit[cell] - 0.05 * off_centre)]
                    added[frame] = reason
    return added


def cells(span: range, window: int, overlap: int, opens_shot: bool) -> list[range]:
    """The fewest even parts that each fit a window. Only a shot's first window spends no frames on overlap."""
    spare = overlap if opens_shot else 0
    length = len(span) - spare
    count = max(math.ceil(length / (window - overlap)), 1)
    return split(span, (span.start + spare + length * part // count for part in range(1, count)))
