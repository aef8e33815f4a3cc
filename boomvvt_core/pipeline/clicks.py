"""Things that the user marks with a click: SAM outlines each in its frame, and SAM 2.1 follows it through the clip."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, cached_arrays
from ..errors import UserError
from ..geometry import Array, Box, Size, View, size_of
from ..masks.ops import resize_mask, touching
from ..masks.sam import Sam
from ..masks.tracker import SIDE, Tracker
from ..media.clip import Clip
from ..progress import Progress, counted, silent
from .keyframes import check_exists

CLICK = r"([+-])(\d{1,9}):([01](?:\.\d+)?),([01](?:\.\d+)?)"
LARGEST = 0.15  # of the frame; a larger reading is the whole person or the wall
SURE = 2  # logits
FRAMES_AT_ONCE = 32


@dataclass(frozen=True)
class Click:
    frame: int
    x: float  # in widths of the frame
    y: float
    is_plus: bool


def parse_clicks(text: str) -> list[Click]:
    clicks = []
    for word in text.split():
        found = re.fullmatch(CLICK, word)
        if not found or max(float(found[3]), float(found[4])) > 1:
            raise UserError(f"'{word}' is not a click. Click in the panel, or write frame:x,y as in: +12:0.4,0.65")
        clicks.append(Click(int(found[2]), float(found[3]), float(found[4]), found[1] == "+"))
    return clicks


def check_clicks(clicks: Sequence[Click], clip: Clip) -> None:
    for click in clicks:
        check_exists(click.frame, len(clip))


def working_view(clip: Clip) -> View:
    return View.capped(Box.whole(clip.size), SIDE)


class Outliner:
    def __init__(self, sam: Sam) -> None:
        self.sam = sam
        self._seen: Array | None = None

    def outline(self, picture: Array, clicks: Sequence[Click], plus: bool) -> Array:
        """What one frame's clicks of that sign mark, each a thing of its own. Those of the other sign trim them."""
        size = size_of(picture)
        marked = np.zeros(picture.shape[:2], bool)
        points = (np.array([[click.x, click.y] for click in clicks]).reshape(-1, 2) * size).clip(
            max=np.subtract(size, 1)
        )
        inside = np.array([click.is_plus == plus for click in clicks], bool)
        if inside.any() and not (self._seen is not None and np.array_equal(self._seen, picture)):
            self.sam.look_at(picture)
            self._seen = picture
        for point in points[inside]:
            at = np.zeros_like(marked)
            at[int(point[1]), int(point[0])] = True
            readings = self.sam.masks(point[None], points[~inside])
            marked |= touching(max(readings, key=_merit) > 0, at)
        return marked


def _merit(logits: Array) -> tuple[bool, float]:
    """A whole thing has a sharp edge, where SAM is unsure of the edge of a part."""
    return bool((logits > 0).mean() < LARGEST), (logits > SURE).sum() / max((logits > -SURE).sum(), 1)


@dataclass(frozen=True, eq=False)
class ClickTracker:
    clip: Clip
    sam: Sam
    tracker: Tracker
    cache: Cache
    progress: Progress = silent

    def masks(self, clicks: Sequence[Click], plus: bool, size: Size) -> Array | None:
        """[N, h, w], or None if no click has that sign. What each frame marks is followed by itself."""
        check_clicks(clicks, self.clip)
        bits = None
        for frame in sorted({click.frame for click in clicks if click.is_plus == plus}):
            followed = self._followed([click for click in clicks if click.frame == frame], plus, size)
            bits = followed if bits is None else bits | followed
        return None if bits is None else np.unpackbits(bits, 2, size[0]).view(bool)

    def _followed(self, clicks: list[Click], plus: bool, size: Size) -> Array:
        frame = clicks[0].frame

        def follow() -> dict[str, Array]:
            pictures = _Pictures(self.clip, range(len(self.clip)))
            seed = Outliner(self.sam).outline(pictures[frame], clicks, plus)
            if not seed.any():
                raise UserError(f"SAM finds nothing at the clicks on frame {frame}. Click the middle of the thing.")
            bits = np.zeros((len(pictures), size[1], -(-size[0] // 8)), np.uint8)
            found = self.tracker.follow(cast(Any, pictures), {frame: seed})
            for index, mask in counted(found, len(bits), f"Following the clicks on frame {frame}", self.progress):
                bits[index] = np.packbits(resize_mask(mask, size), 1)
            return {"bits": bits}

        key = code_key("pipeline.clicks"), self.sam.file, self.tracker.file, self.clip.identity, clicks, plus, size
        return cached_arrays(self.cache, key, follow)["bits"]


@dataclass(frozen=True)
class _Pictures:
    """A clip that is sliced and walked like an array, in either direction, with few frames in memory."""

    clip: Clip
    frames: range

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return _Pictures(self.clip, self.frames[index])
        return working_view(self.clip).picture(self.clip.frame(self.frames[index]))

    def __iter__(self) -> Iterator[Array]:
        view = working_view(self.clip)
        for start in range(0, len(self), FRAMES_AT_ONCE):
            part = self.frames[start : start + FRAMES_AT_ONCE]
            yield from [view.picture(picture) for picture in self.clip.frames(sorted(part))][:: part.step]
