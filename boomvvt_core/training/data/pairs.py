"""Two photos of one person in one outfit: two frames of a clip, or photos that a manifest names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from ...config import Category
from ...errors import UserError
from ...geometry import Array, Size, View, size_of
from ...keyframes import gsks
from ...keyframes.framing import panel_view
from ...keyframes.views import fitness
from ...media.clip import open_clip
from ...media.photo import read_photo
from ...media.survey import survey
from ...models.sheet import panel_size
from ...pose.keypoints import fit, read_entries
from ...pose.subject import Subject, follow
from .clips import Analyst, reopen, write_poses
from .records import AnalysedClip, GivenPair, Pair, Photo


@dataclass(frozen=True, eq=False)
class Portrait:
    picture: Array
    subject: Subject  # of one frame
    region: Array

    @classmethod
    def read(cls, photo: Photo) -> Self:
        picture = read_photo(photo.image)
        (points,) = fit(read_entries(photo.poses), size_of(picture), 1)
        return cls(picture, follow(points, size_of(picture), 1), read_photo(photo.region)[..., 0] > 127)

    def edited(self, image: Path) -> Self:
        return replace(self, picture=read_photo(image))

    def panel(self, category: Category, size: Size) -> View:
        return panel_view(self.subject.skeleton(0), self.region, category, self.subject.size, size)


def sheet_of(portraits: Sequence[Portrait], category: Category, area: int) -> Array:
    size = panel_size(len(portraits), area)
    return np.hstack([portrait.panel(category, size).picture(portrait.picture) for portrait in portraits])


def pairs_from_clip(record: AnalysedClip, folder: Path, count: int, rng: np.random.Generator) -> list[Pair]:
    """Sound frames of one shot, since the outfit may change at a cut. Unlike poses and square views are favoured."""
    clip, subject, region = reopen(record)
    fitting = fitness(subject, survey(clip))
    scores = gsks.score(subject.points, np.zeros(len(clip)), record.category)
    shots = [np.array([frame for frame in shot if fitting[frame] == fitting.max()]) for shot in subject.appearances()]
    usable = max(shots, key=len)
    squareness = 0.3 + np.abs(subject.facing)

    def drawn(frames: Array, liking: Array) -> int:
        return int(rng.choice(frames, p=liking[frames] / liking[frames].sum()))

    pairs: list[Pair] = []
    while len(pairs) < count and len(usable) > 1:
        first = drawn(usable, squareness)
        if len(others := gsks.apart_from(usable, [first])):
            unlike = 0.05 + scores.difference([first]) + np.abs(subject.facing - subject.facing[first])
            frames = first, drawn(others, squareness * unlike)
            photos = [_kept(folder, str(f), clip.frame(f), subject.points[f], region[f]) for f in frames]
            pairs.append(_pair(record, f"{record.id}#{frames[0]}-{frames[1]}", *photos))
            usable = usable[usable != frames[1]]
        usable = usable[usable != first]
    if not pairs:
        raise UserError(f"The clip has no two sound frames of the person that are {gsks.MIN_INTERVAL} apart.")
    return pairs


def pairs_from_photos(given: GivenPair, folder: Path, analyst: Analyst) -> list[Pair]:
    """Each photo is paired with the next."""
    if given.poses and len(given.poses) != len(given.images):
        raise UserError(f"There are {len(given.images)} images but {len(given.poses)} pose files. Give one for each.")
    photos = []
    for number, image in enumerate(given.images):
        picture = read_photo(image)
        upright = folder / f"{number}.png"
        Image.fromarray(picture).save(upright, compress_level=1)
        still = open_clip(str(upright))
        subject = analyst.subject(still, given.poses[number] if given.poses else None)
        region = analyst.region(still, subject, given.category)
        photos.append(_kept(folder, str(number), picture, subject.points[0], region[0]))
    return [_pair(given, f"{given.id}#{n}-{n + 1}", photos[n], photos[n + 1]) for n in range(len(photos) - 1)]


def _pair(source: AnalysedClip | GivenPair, name: str, first: Photo, second: Photo) -> Pair:
    shared = {key: value for key, value in source if key in ("category", "garment", "garment_back", "labelled_by")}
    return Pair(id=name, photos=(first, second), **shared)


def _kept(folder: Path, name: str, picture: Array, points: Array, region: Array) -> Photo:
    photo = Photo(
        id=name, image=folder / f"{name}.png", poses=folder / f"{name}.json", region=folder / f"{name}-region.png"
    )
    Image.fromarray(picture).save(photo.image, compress_level=3)
    Image.fromarray(region).save(photo.region)
    write_poses(photo.poses, points[None], size_of(picture))
    return photo
