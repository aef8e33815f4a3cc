"""The garment's photos as the image model is given them, and what a still is compared with."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, cached_arrays
from ..config import Category
from ..garment import Garment
from ..geometry import Array, Box, View, size_of
from ..masks.sam import Sam
from ..product.photo import find_garment
from ..product.reference import Product

SHOWN_AT = 600  # pixels


@dataclass(frozen=True, eq=False)
class ProductPhotos:
    """It holds no photo at full size, since a catalogue keeps one for each garment."""

    boxes: list[Box]  # that the photos are cropped to
    previews: list[Array]  # of those crops
    product: Product

    @classmethod
    def of(cls, garment: Garment, category: Category, sam: Sam | None, cache: Cache | None, crop: bool = True) -> Self:
        boxes = []
        previews = []
        sides = []
        for photo in garment.photos:
            box, mask = _found(photo, category, sam, cache)
            boxes.append(box if crop else Box.whole(size_of(photo)))
            previews.append(View.capped(boxes[-1], SHOWN_AT).picture(photo))
            sides.append((photo, mask if mask.any() else None))
        return cls(boxes, previews, Product.of(sides))

    def cropped(self, garment: Garment) -> Garment:
        front, *back = (photo[box.slices] for photo, box in zip(garment.photos, self.boxes, strict=True))
        return replace(garment, front=front, back=back[0] if back else None)


def _found(photo: Array, category: Category, sam: Sam | None, cache: Cache | None) -> tuple[Box, Array]:
    """The mask is empty if the cloth is not known."""

    def find() -> dict[str, Array]:
        found = find_garment(photo, category, sam)
        mask = np.zeros(photo.shape[:2], bool) if found.mask is None else found.mask
        return {"corners": found.box.corners, "bits": np.packbits(mask, 1)}

    stored = cached_arrays(cache, (code_key("product.photo"), sam and sam.file, photo, category), find)
    return Box.around(stored["corners"]), np.unpackbits(stored["bits"], 1, photo.shape[1]).view(bool)
