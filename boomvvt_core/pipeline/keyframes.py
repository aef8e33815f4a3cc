"""Stage 4: the keyframes, which carry everything known about the clip to the later stages."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..cache.keys import key_of
from ..cache.workspace import HeldPath, Workspace
from ..config import Category, Method, TryOnConfig
from ..errors import UserError
from ..geometry import Array, Box, resize, size_of
from ..keyframes import gsks
from ..keyframes.coverage import cover
from ..keyframes.views import fitness, pick_views
from ..media.clip import Clip
from ..media.photo import as_picture
from ..media.survey import survey
from ..models.base import WindowSpec
from ..pose.subject import Subject
from ..spans import in_words
from .product_photos import ProductPhotos
from .still_checks import Verdict

BY_HAND = "chosen by hand"
USUAL_OVERLAP = 5  # the most that a sampler further down a graph may use


@dataclass(frozen=True, eq=False)
class Patch:
    """The redrawn part of a frame."""

    box: Box
    pixels: Array | HeldPath

    @classmethod
    def on_disk(cls, box: Box, pixels: Array, workspace: Workspace) -> Self:
        """A long take, or a catalogue, has more of them than memory holds."""
        return cls(box, workspace.save_array(pixels))

    @cached_property
    def key(self) -> str:
        return key_of(self.box, self.read())

    def read(self) -> Array:
        return np.load(self.pixels) if isinstance(self.pixels, HeldPath) else self.pixels

    def over(self, frame: Array) -> Array:
        picture = frame.copy()
        picture[self.box.slices] = self.read()
        return picture


@dataclass(frozen=True, eq=False)
class Keyframes:
    clip: Clip
    subject: Subject
    category: Category
    region: Array
    reasons: dict[int, str]  # by frame: the picks in the order chosen, then the added ones
    capacity: Array  # [N] GSKS's score
    fit: Array  # [N] rank as a keyframe
    dressed: dict[int, Patch] = field(default_factory=dict)
    own: frozenset[int] = frozenset()  # those whose still the user gave
    spare: frozenset[int] = frozenset()  # those that no window needs a still of
    verdicts: dict[int, Verdict] = field(default_factory=dict)  # on the stills of the last garment
    product: ProductPhotos | None = None  # the last garment, as the image model was given it
    put_on: tuple[Category, ...] = ()  # of each garment so far
    added: Array | None = None  # [N, h, w] what the user has added to the region
    removed: Array | None = None  # and taken out of it
    sources: dict[int, HeldPath] = field(default_factory=dict)  # those that are decoded already

    def __str__(self) -> str:
        return ", ".join(f"{frame} ({reason})" for frame, reason in self.reasons.items())

    @property
    def frames(self) -> list[int]:
        return list(self.reasons)

    @property
    def stills(self) -> list[int]:
        """The frames that have one, or are to get one."""
        return [frame for frame in self.reasons if frame not in self.spare]

    @property
    def undressed(self) -> list[int]:
        return [frame for frame in self.stills if frame not in self.dressed]

    @property
    def next_to_dress(self) -> list[int]:
        return self.undressed or self.stills

    @property
    def categories(self) -> list[Category]:
        return list(dict.fromkeys((self.category, *self.put_on)))

    def picture(self, frame: int) -> Array:
        """As dressed so far."""
        return self.over(frame, self.source(frame))

    def with_still(self, frame: int, still: Any) -> Self:
        """Take a file or an RGB array as that frame, dressed. A frame that was no keyframe becomes one."""
        check_shows_person(self.subject, frame)
        patch = Patch(Box.whole(self.clip.size), check_still(self.clip, frame, as_picture(still)))
        reasons = self.reasons | {frame: self.reasons.get(frame, "own still")}
        dressed = self.dressed | {frame: patch}
        return replace(self, reasons=reasons, dressed=dressed, own=self.own | {frame}, spare=self.spare - {frame})

    def source(self, frame: int) -> Array:
        return np.load(self.sources[frame]) if frame in self.sources else self.clip.frame(frame)

    def decoded(self, workspace: Workspace) -> Self:
        """Each is needed five times, and reaching one in the clip can mean decoding hundreds of frames."""
        frames = sorted(self.reasons.keys() - self.sources.keys())
        sources = dict(self.sources)
        for frame, picture in zip(frames, self.clip.frames(frames), strict=True):
            sources[frame] = workspace.save_array(picture)
        return replace(self, sources=sources)

    def over(self, frame: int, source: Array) -> Array:
        return self.dressed[frame].over(source) if frame in self.dressed else source

    def pictures(self) -> Iterator[Array]:
        return map(self.picture, self.stills)


def choose_keyframes(
    clip: Clip, subject: Subject, region: Array, config: TryOnConfig, spec: WindowSpec | None = None
) -> Keyframes:
    category = config.category
    scores = gsks.score(subject.detected, region.mean(axis=(1, 2)), category, config.area_weight)
    fit = fitness(subject, survey(clip))
    if config.frames:
        for frame in config.frames:
            check_shows_person(subject, frame)
        picks = dict.fromkeys(config.frames, BY_HAND)
    elif config.method is Method.PAPER:
        picks = {frame: "Algorithm 1" for frame in gsks.pick_paper(scores, config.count) if subject.present[frame]}
    else:
        picks = pick_views(subject, fit, scores, category, config.count)
    window = min((config.window - 1) * spec.frame_step + 1, spec.length) if spec else config.window
    overlap = spec.overlap if spec else USUAL_OVERLAP
    reasons = picks | cover(subject, fit, scores, picks, window, overlap)
    return Keyframes(clip, subject, category, region, reasons, scores.capacity, fit)


def check_still(clip: Clip, frame: int, still: Array) -> Array:
    """The still at the clip's size."""
    check_exists(frame, len(clip))
    if not clip.has_shape_of(size_of(still)):
        raise UserError(
            f"The still is {still.shape[1]}x{still.shape[0]}, which is not the shape of the clip's "
            f"{clip.size[0]}x{clip.size[1]}. Edit frame {frame} itself, without cropping it."
        )
    if is_black(still, clip.frame(frame)):
        raise UserError(f"The still for frame {frame} is black. Give a picture of that frame with the new garment on.")
    return resize(still, clip.size)


def back_warning(subject: Subject) -> str | None:
    """For a garment with no photo of its back."""
    sides = (side for appearance in subject.appearances() for side in subject.sides(appearance))
    backs = [side for side in sides if subject.facing[side].min() < -0.5 and np.median(subject.facing[side]) < 0]
    if not backs:
        return None
    return (
        f"The clip shows the person's back ({in_words(backs)}), and there is no photo of the garment's back. "
        "The model will guess it."
    )


def is_black(picture: Array, source: Array) -> bool:
    """A night scene is dark in the source too."""
    return bool(np.percentile(picture, 99) < min(12, np.percentile(source, 99) / 2))


def check_shows_person(subject: Subject, frame: int) -> None:
    check_exists(frame, len(subject))
    if not subject.present[frame]:
        raise UserError(
            f"The person was not found in frame {frame}. Choose one within {in_words(subject.appearances())}."
        )


def check_exists(frame: int, count: int) -> None:
    if not 0 <= frame < count:
        raise UserError(f"There is no frame {frame}. Choose one from 0 to {count - 1}.")
