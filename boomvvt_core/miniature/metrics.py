"""How far a result is from the known answer: the mean absolute difference, in levels of 255."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..geometry import Array
from .wardrobe import Top
from .world import Part, Take

Frames = Mapping[int, Array]


def garment_error(frames: Frames, take: Take, top: Top) -> float:
    """Over the pixels where `top` shows in the answer."""
    return _mean([_apart(picture, take.picture(f, top))[take.garment(f, top)] for f, picture in frames.items()])


def post_error(frames: Frames, take: Take, top: Top) -> float | None:
    """Where the post hides `top`, as a share of the error of painting the top over it. None if it hides none."""
    bare = replace(take, post=None)
    errors = []
    painted = []
    for frame, picture in frames.items():
        hidden = bare.garment(frame, top) & (take.parts(frame, top) == Part.POST)
        truth = take.picture(frame, top)
        errors.append(_apart(picture, truth)[hidden])
        painted.append(_apart(bare.picture(frame, top), truth)[hidden])
    return _mean(errors) / _mean(painted) if sum(map(len, errors)) else None


def _apart(first: Array, second: Array) -> Array:
    return np.abs(first.astype(np.int16) - second)


def _mean(parts: list[Array]) -> float:
    return float(np.concatenate(parts).mean())
