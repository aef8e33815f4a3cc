"""An sRGB picture with a matte, laid over a master's own samples."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..geometry import Array, Box, Size, brightest, resize, size_of
from .colour_space import PEAK, ColourSpace
from .photo import on_white
from .planes import Planes

SAME = 6  # levels within which a pixel still shows what the source does
OTHER = 20  # and from which it shows something else
CO_SITED = np.array([[0.25, 0.5, 0.25]], np.float32)


@dataclass(frozen=True, eq=False)
class Overlay:
    box: Box
    pixels: Array
    matte: Array

    def within(self, box: Box) -> Self:
        """In a box that holds its own."""
        (left, top), (right, bottom) = np.abs(self.box.corners - box.corners).tolist()
        pixels = cv2.copyMakeBorder(self.pixels, top, bottom, left, right, cv2.BORDER_REPLICATE)
        return type(self)(box, pixels, np.pad(self.matte, ((top, bottom), (left, right))))

    def shown(self) -> Self:
        """In the smallest box."""
        near = Box(*cv2.boundingRect((self.matte > 0).view(np.uint8))).clipped(self.box.size)
        box = Box(self.box.x + near.x, self.box.y + near.y, *near.size)
        return type(self)(box, self.pixels[near.slices], self.matte[near.slices])

    def as_stored(self, shown: Size, stored: Size) -> Self:
        """In the file's own pixels, which may not be square."""
        if shown == stored:
            return self
        whole = self.within(Box.whole(shown))
        matte = cv2.resize(whole.matte, stored, interpolation=cv2.INTER_AREA)
        return type(self)(Box.whole(stored), resize(whole.pixels, stored), matte).shown()

    def paste(self, planes: Planes, space: ColourSpace) -> None:
        """In place. Where the matte is zero, a sample stays the source's."""
        step = planes[0].shape[1] // planes[1].shape[1]
        left = self.box.x - self.box.x % step
        width = self.box.x + self.box.w - left
        self.within(Box(left, self.box.y, width + width % step, self.box.h))._paste(planes, space, step)

    def _paste(self, planes: Planes, space: ColourSpace, step: int) -> None:
        """The box begins and ends at a chroma sample, which is `step` pixels wide."""
        chroma = Box(self.box.x // step, self.box.y, self.box.w // step, self.box.h)
        under = [plane[(chroma if index in (1, 2) else self.box).slices] for index, plane in enumerate(planes)]
        seen = space.to_picture(cv2.merge([_widened(plane, self.box.size) for plane in under[:3]]))
        if len(under) == 4:
            seen = on_white(seen, under[3] / np.float32(PEAK))

        # The models never saw a highlight, a wide colour or the last two bits. Those stay where they changed nothing.
        difference = cv2.blur(brightest(cv2.absdiff(seen, self.pixels)), (3, 3)).astype(np.float32)
        alike = ((OTHER - difference) / (OTHER - SAME)).clip(0, 1)
        added = [*cv2.split(space.to_samples(self.pixels) - alike[..., None] * space.to_samples(seen))]
        added.append(PEAK * (1 - alike))
        for plane, addition in zip(under, added, strict=False):
            size = size_of(plane)
            wanted = _narrowed(addition, size) + _narrowed(alike, size) * plane
            plane[:] = (plane + self.matte[:, :: self.box.w // size[0]] * (wanted - plane)).round().clip(0, PEAK)


def _widened(plane: Array, size: Size) -> Array:
    return cv2.resize(plane.astype(np.float32), size, interpolation=cv2.INTER_LINEAR)


def _narrowed(values: Array, size: Size) -> Array:
    return values if size_of(values) == size else cv2.filter2D(values, -1, CO_SITED)[:, ::2]
