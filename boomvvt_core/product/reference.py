"""What the check knows of the product: a few small arrays for each photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry import Array
from .light import to_linear
from .palette import Palette, palette_of
from .prints import SCALES, print_contrast
from .shapes import some_of
from .swatch import Swatch, swatch_of

COLOURS = 12
COLOURS_OF_A_SCENE = 32  # a whole photo, in which the garment may be small
PIXELS = 2000


@dataclass(frozen=True, eq=False)
class Side:
    palette: Palette
    contrasts: Array  # [scales, ranks]; empty if the palette is of the whole photo
    enlarged: float

    @classmethod
    def of(cls, photo: Array, mask: Array | None) -> Self:
        swatch = None if mask is None else swatch_of(photo, mask)
        if swatch is None:
            pixels = some_of(photo.reshape(-1, 3), 5 * PIXELS)
            return cls(palette_of(to_linear(pixels), COLOURS_OF_A_SCENE), np.zeros(0), 1.0)
        contrasts = np.array([print_contrast(swatch, scale) for scale in range(len(SCALES))])
        return cls(colours_of(swatch), contrasts, swatch.enlarged)

    @property
    def is_outlined(self) -> bool:
        return len(self.contrasts) > 0


@dataclass(frozen=True, eq=False)
class Product:
    front: Side
    back: Side | None = None

    @classmethod
    def of(cls, photos_and_masks: Sequence[tuple[Array, Array | None]]) -> Self:
        """The front, and perhaps the back. With no mask, the check knows only which colours the photo has."""
        if len(photos_and_masks) not in (1, 2):
            raise ValueError(f"A product has a front and perhaps a back, and not {len(photos_and_masks)} photos.")
        return cls(*(Side.of(photo, mask) for photo, mask in photos_and_masks))

    @property
    def sides(self) -> list[Side]:
        return [self.front] if self.back is None else [self.front, self.back]


def colours_of(swatch: Swatch) -> Palette:
    return palette_of(to_linear(some_of(swatch.picture[swatch.cloth], PIXELS)), COLOURS)
