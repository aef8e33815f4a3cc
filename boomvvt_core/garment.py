"""The garment to put on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .errors import UserError
from .geometry import Array
from .media.photo import as_picture

BLANK = 252


@dataclass(frozen=True, eq=False)
class Garment:
    front: Array
    back: Array | None = None
    description: str = ""
    close_ups: tuple[Array, ...] = ()  # of a logo or a weave

    def __post_init__(self) -> None:
        for side, photo in zip(("front", "back"), self.photos, strict=False):
            if photo.min() >= BLANK:
                raise UserError(
                    f"The photo of the garment's {side} is all white or transparent. Choose one that shows it."
                )

    @property
    def photos(self) -> list[Array]:
        return [self.front] if self.back is None else [self.front, self.back]


def read_garment(front: Any, back: Any = None, description: str = "", close_ups: Iterable[Any] = ()) -> Garment:
    """Each photo is a file or an RGB array. A Garment is returned as it is."""
    if isinstance(front, Garment):
        return front
    back = None if back is None else as_picture(back)
    return Garment(as_picture(front), back, description, tuple(map(as_picture, close_ups)))
