"""The lines of each manifest."""

from typing import Literal

from pydantic import Field

from ...config import Category
from .manifest import File, Record

Change = Literal["intra", "cross", "removal"]  # a garment of the same category, one of another, or outerwear taken off


class Product(Record):
    category: Category
    garment: File | None = None  # a photo of what is worn, from the front
    garment_back: File | None = None


class FoundClip(Product):
    video: File
    poses: File | None = None
    mask: File | None = None  # a video that is white on the garment


class AnalysedClip(Product):
    video: File
    poses: File
    region: File
    agnostic: File
    frames: int


class GivenPair(Product):
    """The one kind that users write."""

    images: list[File] = Field(min_length=2)  # one person in one outfit
    poses: list[File] | None = None
    labelled_by: str | None = None


class Photo(Record):
    image: File
    poses: File
    region: File


class Pair(Product):
    photos: tuple[Photo, Photo]
    labelled_by: str | None = None


class PseudoPair(Record):
    pair: Pair
    change: Change
    images: tuple[File, File]  # the pair's photos in another garment
    instruction: str
    verdict: str
    labelled_by: str

    @property
    def reach(self) -> Category:
        return reach_of(self.pair.category, self.change)


class PseudoVideo(Record):
    clip: AnalysedClip
    video: File  # the clip in another garment
    garment: File
    verdict: str
    labelled_by: str


class CachedExample(Record):
    file: File
    model: Literal["image", "video"]
    encoders: Literal["default", "tiny"]
    layout: dict[str, str]  # as a LoRA's metadata has it; empty for the image model
    bucket: str


class Omitted(Record):
    """A skipped item is tried again by the next run. A dropped one was made, and failed verification."""

    outcome: Literal["skipped", "dropped"]
    reason: str


def reach_of(category: Category, change: Change) -> Category:
    """The category whose outline holds all that a change may touch."""
    return Category.FULL if change == "cross" else category
