"""Finding skin by its colour, and giving the model's the tone of the person's own."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..geometry import Array
from .ops import erode, surroundings

DARKEST = np.array([20, 134, 77])  # Y, Cr and Cb. Skin of every tone lies in much the same Cr and Cb
LIGHTEST = np.array([250, 178, 128])
SAME_SKIN = 10  # levels of Cr and Cb from one person's middle
LARGEST_SHIFT = 30  # levels
FEWEST_PIXELS = 50


def to_ycrcb(picture: Array) -> Array:
    return cv2.cvtColor(cv2.blur(picture, (3, 3)), cv2.COLOR_RGB2YCrCb)


def may_be_skin(ycrcb: Array) -> Array:
    return cv2.inRange(ycrcb, DARKEST, LIGHTEST) > 0


def skin_tones(source: Array, made: Array, uncovered: Array) -> Array:
    """[pixels, 2, 3]: the colour in each picture, where both show skin. `uncovered` is the body outside the cloth."""
    both = erode(uncovered & may_be_skin(to_ycrcb(source)) & may_be_skin(to_ycrcb(made)), 2)
    return np.stack([source[both], made[both]], axis=1)


@dataclass(frozen=True, eq=False)
class Retoning:
    """The model draws an arm in one tone, so what its hand lacks of the source's, the rest lacks too."""

    hue: Array  # the model's Cr and Cb
    shift: Array

    @classmethod
    def of(cls, tones: Array) -> Self:
        own, drawn = np.median(tones[:: len(tones) // 2000 + 1], axis=0)
        hue = to_ycrcb(drawn.astype(np.uint8)[None, None])[0, 0, 1:].astype(np.float32)
        return cls(hue, (own - drawn).clip(-LARGEST_SHIFT, LARGEST_SHIFT).astype(np.float32))

    def apply(self, made: Array, bare: Array) -> None:
        """In place. `bare` is [H, W] in 0..1, where skin may show."""
        near = surroundings(bare > 0, 0)
        _, red, blue = cv2.split(to_ycrcb(made[near]))
        apart = cv2.magnitude(red - self.hue[:1], blue - self.hue[1:])
        share = bare[near] * (2 - apart / SAME_SKIN).clip(0, 1)
        made[near] = cv2.add(made[near], cv2.merge([share * each for each in self.shift]), dtype=cv2.CV_8U)
