"""The garment to put on."""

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

    def __post_init__(self) -> None:
        for side, photo in zip(("front", "back"), self.photos, strict=False):
            if photo.min() >= BLANK:
                raise UserError(
                    f"The photo of the garment's {side} is all white or transparent. Choose one that shows it."
                )

    @property
    def photos(self) -> list[Array]:
        return [self.front] if self.back is None else [self.front, self.back]


def read_garment(front: Any, back: Any = None, description: str = "") -> Garment:
    """Each side is a file or an RGB array. A Garment is returned as it is."""
    if isinstance(front, Garment):
        return front
    return Garment(as_picture(front), None if back is None else as_picture(back), description)
