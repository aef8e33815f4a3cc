"""What the vision-language model is asked, and the form of each answer."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ...config import Category
from .records import Change

GARMENTS = {
    Category.UPPER: "top",
    Category.LOWER: "trousers, shorts or skirt",
    Category.FULL: "dress or one-piece outfit",
    Category.OUTER: "coat or jacket",
}
# One is suggested at random: left to itself, a model gives nearly everyone the same white shirt.
COLOURS = ("black", "white", "grey", "beige", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink")
SURFACES = ("plain", "plain", "striped", "checked", "floral", "knitted", "denim", "printed")

CHECK_IMAGE = (
    "Picture 1 is an original and picture 2 is an edit of it, made from this instruction: {instruction}\n"
    "Pass it only if the edit follows the instruction in every panel, the panels show the same new clothes, the person "
    "is fully dressed, and face, hair, pose, held objects and background are unchanged and free of artefacts."
)
CHECK_VIDEO = (
    "Picture 1 is a garment. Picture 2 has frames of a clip in its top row, and below each the same frame after a "
    "virtual try-on of that garment. Pass it only if every lower frame shows that garment, unchanged from frame to "
    "frame, none of the old one remains, and the person and background are otherwise the same and free of artefacts."
)
LABEL_PHOTO = (
    "This is a photo from a clothes shop. Say whether it shows one person wearing the product, the garment alone "
    "(laid flat, on a hanger or on an invisible form), or anything else, such as a close-up or a size chart. Say from "
    "which side the garment is seen, and its category: upper (tops), lower (trousers, shorts, skirts), full (dresses, "
    "one-pieces) or outer (coats, jackets). Describe the garment in a few words."
)
MATCH_PHOTOS = (
    "Do pictures 1 and 2 show the very same {garment}, in the same colour and pattern? It may be seen from another "
    "side. If both show a person, are model and outfit the same? If either shows none, answer false to that."
)


class Answer(BaseModel):
    model_config = ConfigDict(strict=True, str_strip_whitespace=True)


class Edit(Answer):
    possible: bool = Field(description="false if the change cannot be made, or would leave the person undressed")
    instruction: str = Field(max_length=600, description="one sentence for an image editor, or the reason why not")


class Verdict(Answer):
    reason: str = Field(max_length=2000)
    passed: bool


class Label(Answer):
    shows: Literal["person", "garment", "other"]
    side: Literal["front", "back", "side"]
    category: Category
    description: str = Field(max_length=600)


class Match(Answer):
    same_garment: bool
    same_person: bool


def edit_question(category: Category, change: Change, colour: str, surface: str) -> str:
    worn = GARMENTS[category]
    other = "a separate top and trousers or skirt" if category is Category.FULL else "a dress or a jumpsuit"
    wanted = {
        "intra": f"replace their {worn} with another garment of that category, of a clearly different cut and colour",
        "cross": f"replace their clothes, {worn} included, with {other}",
        "removal": f"take off their {worn}, leaving the top under it. If none shows there, it is not possible",
    }[change]
    idea = "" if change == "removal" else f" Make it {colour} and {surface}, unless that is what they wear now."
    return (
        f"The picture shows one person twice. Write an instruction to {wanted}.{idea} "
        "Name what is worn now and what is to be worn, and change nothing else."
    )
