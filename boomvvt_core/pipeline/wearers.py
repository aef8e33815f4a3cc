"""The people whom one job dresses, each with their own garments and settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from ..config import DEFAULTS, Category, TryOnConfig
from ..errors import UserError
from ..garment import Garment, read_garment
from ..media.clip import Clip
from ..pose.subject import Subject
from ..spans import common
from .job_inputs import with_its_back

SHORTEST_TORSO = 6  # pixels
PERSONAL = ("also", "frames", "still", "back", "close_up", "description", "reroll", "redo")


@dataclass(frozen=True, eq=False)
class Wearer:
    garment: Garment
    config: TryOnConfig


def wearers_of(garment: Any, config: TryOnConfig) -> list[Wearer]:
    first = Wearer(read_garment(garment, config.back, config.description, config.close_up), own_config(config))
    return [first, *(Wearer(with_its_back(photo), each) for photo, each in further_people(config))]


def own_config(config: TryOnConfig) -> TryOnConfig:
    """Of the first person. What `dress` adds for them is a further layer."""
    return replace(config, over=(*config.over, *_garments_of(config, config.person)), dress=())


def further_people(config: TryOnConfig) -> list[tuple[Any, TryOnConfig]]:
    """Each one's first garment, and their settings."""
    shared = replace(config, dress=(), **{name: getattr(DEFAULTS, name) for name in PERSONAL})
    people = []
    for person in dict.fromkeys(number for number, _, _ in config.dress if number != config.person):
        (category, photo), *over = _garments_of(config, person)
        people.append((photo, replace(shared, person=person, category=category, over=over)))
    return people


def check_large_enough(subject: Subject) -> None:
    if subject.torso.max() < SHORTEST_TORSO:
        raise UserError(
            f"The person's trunk is never {SHORTEST_TORSO} pixels long, which is too small to dress. "
            "Choose another person, or keypoints that were made for this clip."
        )


def check_apart(followed: Sequence[tuple[Clip, Subject]]) -> None:
    """Person 0 is also one of the numbered people, and `also` may name another's number."""
    for (clip, subject), (other_clip, other) in combinations(followed, 2):
        for frame in common(clip.span, other_clip.span):
            points = subject.detected[frame - clip.trimmed]
            if points.any() and (points == other.detected[frame - other_clip.trimmed]).all():
                raise UserError(
                    "One person is dressed twice. Choose each by a number of their own from 1 up, since 0 is whoever "
                    "is most prominent."
                )


def _garments_of(config: TryOnConfig, person: int) -> list[tuple[Category, Any]]:
    return [(category, photo) for number, category, photo in config.dress if number == person]
