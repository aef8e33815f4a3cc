"""What each of a catalogue's files says of how it was made. Users' files hold these forms, so they must stay."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from ..cache.keys import key_of
from ..pipeline.composite import Render

VERSION = 2
FORM = re.compile(r"boomvvt (?P<version>[12]) (?P<clip>\w+) (?P<job>\w+)( (?P<take>\{.*\}))?")


@dataclass(frozen=True)
class Review:
    """Of the keyframe that is least like the product's photo."""

    frame: int
    distance: float  # 1 is the limit
    note: str
    is_doubtful: bool


@dataclass(frozen=True)
class Label:
    """Version 1 has only the first two fields."""

    clip: str  # the key of the clip
    job: str  # of the photos and the options
    sampling: str = ""  # of the same, less the options that only composite
    windows: str = ""  # of the windows that were sampled
    reroll: dict[int, int] = field(default_factory=dict)
    redo: dict[int, int] = field(default_factory=dict)
    version: int = VERSION
    review: Review | None = field(default=None, compare=False)

    def __str__(self) -> str:
        head = f"boomvvt {self.version} {self.clip} {self.job}"
        if self.version == 1:
            return head
        take: dict[str, Any] = {
            "sampling": self.sampling,
            "windows": self.windows,
            "reroll": self.reroll,
            "redo": self.redo,
        }
        if self.review:
            take["review"] = asdict(self.review)
        return f"{head} {json.dumps(take, sort_keys=True)}"

    @classmethod
    def parse(cls, text: str) -> Self | None:
        found = FORM.fullmatch(text)
        if not found:
            return None
        if found["version"] == "1":
            return cls(found["clip"], found["job"], version=1)
        try:
            take = json.loads(found["take"])
            reroll = {int(frame): int(seed) for frame, seed in take["reroll"].items()}
            redo = {int(window): int(seed) for window, seed in take["redo"].items()}
            review = Review(**take["review"]) if "review" in take else None
            return cls(found["clip"], found["job"], take["sampling"], take["windows"], reroll, redo, review=review)
        except (LookupError, TypeError, ValueError, AttributeError):
            return None

    def after(self, earlier: "Label") -> Self:
        """With the earlier second takes too, unless what they were sampled from has changed."""
        if earlier.sampling != self.sampling:
            return self
        return replace(self, reroll=earlier.reroll | self.reroll, redo=earlier.redo | self.redo)

    def of_renders(self, renders: list[Render]) -> Self:
        return replace(self, windows=key_of([sampled.file.name for render in renders for sampled in render.windows]))
