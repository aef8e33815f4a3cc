"""Following one person through detections that carry no identity."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..errors import Refusal
from ..geometry import Array
from .keypoints import BODY, NOBODY, POINTS, Crowd, seen

COASTS_FOR = 15  # frames through which an unseen person is assumed to keep moving
SAME_PERSON = 0.5  # distance from the expected place, in heights of the skeleton


@dataclass
class _Track:
    people: dict[int, Array] = field(default_factory=dict)
    frame: int = 0
    place: Array = field(default_factory=lambda: np.zeros(3))
    velocity: Array = field(default_factory=lambda: np.zeros(3))

    def distance(self, place: Array, frame: int) -> float:
        expected = self.place + self.velocity * min(frame - self.frame, COASTS_FOR)
        return float(np.linalg.norm(place - expected) / max(self.place[2], place[2]))

    def add(self, person: Array, frame: int) -> None:
        place = _place(person)
        continues = bool(self.people) and self.distance(place, frame) < SAME_PERSON
        step = (place - self.place) / max(frame - self.frame, 1) * (1, 1, 0)
        self.velocity = 0.7 * self.velocity + 0.3 * step if continues else np.zeros(3)
        self.people[frame], self.frame, self.place = person, frame, place


def select_person(crowd: Crowd, number: int = 0) -> Array:
    """[N, POINTS, 3], zero where the person is absent.

    0 is the most prominent person. Others count from 1: in order of appearance, and from the left among those who
    appear together.
    """
    tracks = _link(crowd)
    if not tracks:
        raise Refusal(NOBODY)
    if not 0 <= number <= len(tracks):
        raise Refusal(f"There is no person {number}: the clip shows {len(tracks)}. Choose from 1 to {len(tracks)}.")
    prominent = max(tracks, key=lambda track: sum(_place(person)[2] for person in track.people.values()))
    points = np.zeros((len(crowd), POINTS, 3), np.float32)
    for frame, person in (tracks[number - 1] if number else prominent).people.items():
        points[frame] = person
    return points


def _link(crowd: Crowd) -> list[_Track]:
    tracks: list[_Track] = []
    for frame, people in enumerate(crowd):
        ordered = sorted(people, key=lambda person: _place(person)[0])
        costs = np.array([[_cost(track, _place(person), frame) for track in tracks] for person in ordered])
        matches = dict(zip(*linear_sum_assignment(costs.reshape(len(ordered), len(tracks))), strict=True))
        for index, person in enumerate(ordered):
            if index not in matches:
                matches[index] = len(tracks)
                tracks.append(_Track())
            tracks[matches[index]].add(person, frame)
    return tracks


def _cost(track: _Track, place: Array, frame: int) -> float:
    """Ranked by kind of match, then by distance. Even a far one is made, so that a lone person survives a cut."""
    distance, unseen = track.distance(place, frame), frame - track.frame
    near = distance < SAME_PERSON
    kinds = near and unseen <= 2 * COASTS_FOR, unseen <= 2, near, True
    return 10 * kinds.index(True) + distance + 0.01 * min(unseen, COASTS_FOR)


def _place(person: Array) -> Array:
    """The skeleton's centre x, y and its extent."""
    points = person[BODY][seen(person[BODY]), :2]
    return np.array([*points.mean(axis=0), max(np.ptp(points, axis=0).max(), 1)])
