"""Boxes, and moving pixels and points between a frame and a resized box of it."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # pictures are [H, W, 3] RGB uint8, masks [H, W] bool, points [..., 2] as x, y
Size = tuple[int, int]  # width, height
_TURNS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    w: int
    h: int

    @classmethod
    def whole(cls, size: Size) -> Self:
        return cls(0, 0, *size)

    @classmethod
    def around(cls, points: Array, margin: float = 0) -> Self:
        left, top = (math.floor(v - margin) for v in points.min(axis=0))
        right, bottom = (math.ceil(v + margin) for v in points.max(axis=0))
        return cls(left, top, max(right - left, 1), max(bottom - top, 1))

    @property
    def size(self) -> Size:
        return self.w, self.h

    @property
    def corners(self) -> Array:
        return np.array([[self.x, self.y], [self.x + self.w, self.y + self.h]])

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.h), slice(self.x, self.x + self.w)

    def holds(self, other: "Box") -> bool:
        return bool((self.corners[0] <= other.corners[0]).all() and (other.corners[1] <= self.corners[1]).all())

    def clipped(self, frame: Size) -> "Box":
        """The part inside the frame: at least one pixel, on the nearest edge."""
        first = np.clip(self.corners[0], 0, np.subtract(frame, 1))
        return Box.around(np.array([first, np.clip(self.corners[1], first + 1, frame)]))

    def regrown(self, size: Size, frame: Size) -> "Box":
        """A box of `size` on the same centre, slid to overlap the frame as far as it can."""
        slack = np.subtract(frame, size)
        centred = self.corners[0] - np.subtract(size, self.size) // 2
        x, y = np.clip(centred, np.minimum(slack, 0), np.maximum(slack, 0)).tolist()
        return Box(x, y, *size)


@dataclass(frozen=True)
class View:
    """A box of the frame, seen at `size`."""

    box: Box
    size: Size

    @classmethod
    def capped(cls, box: Box, longest: int) -> Self:
        scale = min(longest / max(box.size), 1)
        return cls(box, (max(round(box.w * scale), 1), max(round(box.h * scale), 1)))

    @classmethod
    def holding(cls, needed: Box, size: Size, frame: Size) -> Self:
        """Of the smallest box in the shape of `size` that holds `needed`."""
        width, height = np.ceil(np.multiply(size, max(np.divide(needed.size, size)))).astype(int).tolist()
        return cls(needed.regrown((width, height), frame), size)

    @property
    def scale(self) -> float:
        return self.size[1] / self.box.h

    def points(self, points: Array) -> Array:
        return (points - self.box.corners[0]) * np.divide(self.size, self.box.size)

    def blank(self) -> Array:
        return np.zeros(self.size[::-1], np.uint8)

    def picture(self, frame: Array) -> Array:
        """Where the box leaves the frame, it is filled with the mean colour."""
        inside = self.box.clipped(size_of(frame))
        part = frame[inside.slices]
        if inside != self.box:
            (left, top), (right, bottom) = np.abs(inside.corners - self.box.corners).tolist()
            part = cv2.copyMakeBorder(part, top, bottom, left, right, cv2.BORDER_CONSTANT, value=cv2.mean(part))
        return _halved(part, self.size) if self.scale < 1 / 1.5 else resize(part, self.size)

    def mask(self, mask: Array, frame: Size) -> Array:
        """`mask` covers the whole frame, at any resolution."""
        per_pixel = np.divide(size_of(mask), frame)
        step = per_pixel * np.divide(self.box.size, self.size)
        origin = per_pixel * self.box.corners[0] + (step - 1) / 2
        matrix = np.column_stack([np.diag(step), origin])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        levels = mask.astype(np.uint8) * 255
        return cv2.warpAffine(levels, matrix, self.size, flags=flags, borderMode=cv2.BORDER_REPLICATE) > 127


def disc(centre: Array, radius: float) -> Array:
    return centre + radius * _CIRCLE


def size_of(picture: Array) -> Size:
    return picture.shape[1], picture.shape[0]


def brightest(picture: Array) -> Array:
    """Each pixel's largest channel, far quicker than `max(axis=2)`."""
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)


def same_shape(a: Size, b: Size) -> bool:
    """Whether one is a resized copy of the other, allowing for sides rounded to multiples of 16 or so."""
    return abs(math.log(a[0] * b[1] / (a[1] * b[0]))) < 0.04


def is_evened(size: Size, original: Size) -> bool:
    """Whether it is that size, but for the row or column that an encoder adds to an odd side."""
    return all(side in (was, was + was % 2) for side, was in zip(size, original, strict=True))


def resize(picture: Array, size: Size) -> Array:
    shrinking = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC)


def _halved(picture: Array, size: Size) -> Array:
    """As sharp as shrinking by area, and no more aliased. OpenCV does that quickly only by a factor of two."""
    halvings = math.ceil(math.log2(len(picture) / size[1] / 1.1))
    picture = cv2.resize(picture, (size[0] << halvings, size[1] << halvings))
    for _ in range(halvings):
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return picture
