"""The miniature world's tops, and the words for them."""

import colorsys
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry import Array
from ..models.tiny.parts import VOCABULARY
from .mannequin import Colour

HUES, TRIMS = VOCABULARY[:2]  # each goes once round the colour wheel; trims are pale
# Where the trim lies on the front: from and to, in torso lengths below the neck; and its half-width in radians.
MOTIFS = {"band": (0.4, 0.68, np.pi), "sash": (0.68, 0.96, np.pi), "stripe": (-1, 2, 0.33), "bib": (0.2, 0.65, 0.7)}
YOKE = 0.3  # every back has the trim across its shoulders, so one photo settles the whole garment
SLEEVES = {"cap": 0.35, "elbow": 1.1, "wrist": 1.85}
HEMS = {"waist": 1.0, "hip": 1.25, "thigh": 1.5}
LEAST_HUE_CHANGE = 1 / 6  # a try-on of the colour already worn would have no error to measure against


def hsv(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = (round(255 * level) for level in colorsys.hsv_to_rgb(hue % 1, saturation, value))
    return red, green, blue


@dataclass(frozen=True)
class Top:
    colour: Colour
    trim: Colour
    motif: str
    sleeve: float  # in bones from the shoulder
    hem: float  # in torso lengths below the neck

    @classmethod
    def random(cls, rng: np.random.Generator, unlike: "Top | None" = None) -> Self:
        hue = rng.random() if unlike is None else unlike.hue + rng.uniform(LEAST_HUE_CHANGE, 1 - LEAST_HUE_CHANGE)
        return cls(
            hsv(hue, rng.uniform(0.7, 1), rng.uniform(0.65, 1)),
            hsv(rng.random(), rng.uniform(0, 0.35), 1),
            str(rng.choice(list(MOTIFS))),
            float(rng.choice(list(SLEEVES.values()))),
            float(rng.choice(list(HEMS.values()))),
        )

    @classmethod
    def named(cls, words: list[str]) -> Self:
        """From one word of each part of the VOCABULARY."""
        hue, trim, motif, sleeve, hem = words
        colours = hsv(HUES.index(hue) / len(HUES), 0.85, 0.85), hsv(TRIMS.index(trim) / len(TRIMS), 0.25, 1)
        return cls(*colours, motif, SLEEVES[sleeve], HEMS[hem])

    @property
    def hue(self) -> float:
        return colorsys.rgb_to_hsv(*self.colour)[0]

    def trimmed(self, down: Array, round_body: Array) -> Array:
        """`round_body` is in radians from the middle of the front, within -pi to pi."""
        top, bottom, half_width = MOTIFS[self.motif]
        front = (top < down) & (down < bottom) & (np.abs(round_body) < half_width)
        return np.where(np.abs(round_body) < np.pi / 2, front, down < YOKE)


def random_words(rng: np.random.Generator) -> list[str]:
    return [str(rng.choice(words)) for words in VOCABULARY]


def instruction_for(words: list[str]) -> str:
    return "Change the top to a {} one with a {} {}, {} sleeves and a {} hem.".format(*words)
