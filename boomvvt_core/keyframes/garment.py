"""The garment, and the instruction that puts it on."""

import re
from dataclasses import dataclass

from ..category import Category
from ..errors import Refusal
from ..geometry import Array

PROMPT = (
    "Picture 1 shows {person}. Picture 2 shows {photos}. {change} Copy its colour, pattern, fabric, cut and length "
    "exactly. Keep the face, hair, body, pose, other clothes, held objects, background and framing of Picture 1."
)
CHANGES = {
    Category.UPPER: "Replace the person's top with {garment}.",
    Category.LOWER: "Replace the person's trousers, shorts or skirt with {garment}.",
    Category.FULL: "Replace the person's outfit with {garment}.",
    Category.OUTER: "Dress the person in {garment}, worn over their clothes in place of any coat or jacket.",
}
LIKE_PRIMARY = " Picture 3 shows the person already wearing it: match that fit and every detail."
IN_COMPANY = " Change only the person nearest the middle of each frame, and leave everyone else as they are."
NAMES_GARMENT = re.compile(r"\{(change|garment)}|(picture|image|图片?) ?2", re.IGNORECASE)
BLANK = 252


@dataclass(frozen=True, eq=False)
class Garment:
    front: Array
    back: Array | None = None
    description: str = ""

    def __post_init__(self) -> None:
        for side, photo in zip(("front", "back"), self.photos, strict=False):
            if photo.min() >= BLANK:
                raise Refusal(
                    f"The photo of the garment's {side} is all white or transparent. Choose one that shows it."
                )

    @property
    def photos(self) -> list[Array]:
        return [self.front] if self.back is None else [self.front, self.back]


def instruction(template: str, garment: Garment, category: Category, panels: int, with_primary: bool) -> str:
    described = f" ({garment.description.strip()})" if garment.description.strip() else ""
    fields = {
        "{person}": "a person"
        if panels == 1
        else f"the same person in {panels} frames side by side, all to be changed",
        "{photos}": "a garment" if garment.back is None else "one garment: its front at left and its back at right",
        "{change}": CHANGES[category],
        "{garment}": f"the garment in Picture 2{described}",  # last, so that the description stays as it was typed
    }
    text = template.strip() or PROMPT
    if not NAMES_GARMENT.search(text):  # a garment is always put on
        text += " {change}"
    for name, value in fields.items():
        text = text.replace(name, value)
    return text + (LIKE_PRIMARY if with_primary else "")
