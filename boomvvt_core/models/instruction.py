"""The instruction that puts a garment on."""

import re

from ..config import Category
from ..garment import Garment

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
CLOSE_UPS = " Picture 3 shows the garment in close-up: copy its lettering, logos and weave exactly."
IN_COMPANY = " Change only the person nearest the middle of each frame, and leave everyone else as they are."
NAMES_GARMENT = re.compile(r"\{(change|garment)}|(picture|image|图片?) ?2", re.IGNORECASE)


def instruction(
    template: str,
    garment: Garment,
    category: Category,
    panels: int,
    with_primary: bool,
    in_company: bool = False,
    picture_word: str = "Picture",
) -> str:
    """`picture_word` is what the model calls each of its pictures."""
    described = f" ({garment.description.strip()})" if garment.description.strip() else ""
    several = f"the same person in {panels} frames side by side, all to be changed"
    fields = {
        "{person}": "a person" if panels == 1 else several,
        "{photos}": "a garment" if garment.back is None else "one garment: its front at left and its back at right",
        "{change}": CHANGES[category],
        "{garment}": "the garment in Picture 2{garment}",
    }
    text = template.strip() or PROMPT
    if not NAMES_GARMENT.search(text):  # a garment is always put on
        text += " {change}"
    for name, value in fields.items():
        text = text.replace(name, value)
    if with_primary:
        text += LIKE_PRIMARY
    elif garment.close_ups:
        text += CLOSE_UPS
    if in_company:
        text += IN_COMPANY
    text = re.sub(r"Picture(?= \d)", picture_word, text)
    return text.replace("{garment}", described)  # last, so that it stays as it was typed
