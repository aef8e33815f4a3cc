"""Ranges of frames."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from .geometry import Array


def split(span: range, points: Iterable[int]) -> list[range]:
    """`span`, cut before each of the points that lie inside it."""
    inner = sorted({int(point) for point in points if span.start < point < span.stop})
    return [range(a, b) for a, b in pairwise([span.start, *inner, span.stop])]


def nearest_to(frames: Iterable[int], span: range) -> list[range]:
    """`span`, cut halfway between each two of the frames."""
    return split(span, ((before + after + 1) // 2 for before, after in pairwise(sorted(frames))))


def common(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))


def changes(values: Array) -> Array:
    """The indices whose value differs from the one before."""
    return np.flatnonzero(values[1:] != values[:-1]) + 1


def runs(flags: Array) -> list[range]:
    """The unbroken stretches where `flags` is true."""
    return [span for span in split(range(len(flags)), changes(flags)) if span and flags[span.start]]


def spread(length: int, most: int) -> list[int]:
    """Evenly spaced frames, from the first to the last."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(int).tolist()


def in_words(spans: Sequence[range], most: int = 6) -> str:
    listed = ", ".join(f"{span.start}-{span.stop - 1}" for span in spans[:most])
    return f"frames {listed} and more" if len(spans) > most else f"frames {listed}"
