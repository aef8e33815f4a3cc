"""Giving identities to detections that carry none: linked from frame to frame, then joined over cuts and absences."""

from bisect import bisect_left, insort
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..geometry import Array
from .keypoints import BODY, Crowd, seen
from .looks import NO_LOOK, unlikeness

COASTS_FOR = 15  # frames through which an unseen person is assumed to keep moving
UNBROKEN = 2  # frames since a sighting within which place alone settles who it is
NEAR = 0.5  # distance from the expected place, in heights of the skeleton
APART = 0.35  # heights; any closer, and one person's colours may be read off another
GALLERY = 16  # looks of a track that are compared
REMEMBERED = 24  # people who may come back: this many of the last seen, and as many of the longest seen
NO_MATCH = 10


@dataclass(eq=False)
class Track:
    people: dict[int, Array] = field(default_factory=dict)  # by frame
    looks: dict[int, Array] = field(default_factory=dict)  # in the first frame, and wherever nobody else is close


@dataclass(eq=False)
class _Moving:
    track: Track
    frame: int
    place: Array
    look: Array
    velocity: Array = field(default_factory=lambda: np.zeros(3))

    def cost(self, place: Array, look: Array, frame: int) -> float:
        unseen = frame - self.frame
        unlike = float(unlikeness(self.look, look))
        distance = _distance(self.place + self.velocity * min(unseen, COASTS_FOR), place)
        if distance >= NEAR or (unseen > UNBROKEN and unlike >= 1):
            return NO_MATCH
        return distance + min(unlike, 1) + 0.01 * min(unseen, COASTS_FOR)

    def add(self, person: Array, look: Array, alone: bool, frame: int) -> None:
        place = place_of(person)
        self.velocity = 0.7 * self.velocity + 0.3 * (place - self.place) / max(frame - self.frame, 1) * (1, 1, 0)
        self.track.people[frame] = person
        self.frame = frame
        self.place = place
        if alone or not self.track.looks:
            self.track.looks[frame] = look
            mixed = np.where(np.isnan(look), self.look, 0.8 * self.look + 0.2 * look)
            self.look = np.where(np.isnan(self.look), look, mixed)


class _Known:
    """A track that later pieces may join."""

    def __init__(self, track: Track) -> None:
        self.track = track
        self.frames = sorted(track.people)
        self.looks = list(track.looks.values())
        self.gallery = _gallery(self.looks)

    def cost(self, piece: "_Known") -> float:
        if not self.track.people.keys().isdisjoint(piece.track.people.keys()):
            return NO_MATCH
        unlike = float(np.percentile(unlikeness(self.gallery[:, None], piece.gallery), 15))
        if unlike >= 1:
            return NO_MATCH
        start = piece.frames[0]
        last = self.frames[bisect_left(self.frames, start) - 1]
        distance = _distance(place_of(self.track.people[last]), place_of(piece.track.people[start]))
        return 4 * unlike + 1.5 * (start - last > UNBROKEN) + min(distance, 1)

    def add(self, piece: "_Known") -> None:
        self.track.people |= piece.track.people
        self.track.looks |= piece.track.looks
        for frame in piece.frames:
            insort(self.frames, frame)
        self.looks += piece.looks
        self.gallery = _gallery(self.looks)


def link(crowd: Crowd, looks: Iterable[Sequence[Array]] | None = None, cuts: Collection[int] = ()) -> list[Track]:
    """Unbroken tracks, in order of appearance and then from the left. `looks` has one for each of the crowd."""
    tracks: list[Track] = []
    moving: list[_Moving] = []
    cuts = set(cuts)
    looks = ([NO_LOOK] * len(people) for people in crowd) if looks is None else looks
    for frame, (people, worn) in enumerate(zip(crowd, looks, strict=True)):
        moving = [] if frame in cuts else [each for each in moving if frame - each.frame <= 2 * COASTS_FOR]
        places = [place_of(person) for person in people]
        matches = _matched([[each.cost(*found, frame) for each in moving] for found in zip(places, worn, strict=True)])
        for index in np.argsort([place[0] for place in places], kind="stable").tolist():
            if index not in matches:
                matches[index] = len(moving)
                tracks.append(Track())
                moving.append(_Moving(tracks[-1], frame, places[index], worn[index]))
            alone = sum(_distance(places[index], other) < APART for other in places) == 1
            moving[matches[index]].add(people[index], worn[index], alone, frame)
    return tracks


def join(pieces: list[Track]) -> list[Track]:
    """Tracks that are never seen together and look alike are one person. Without looks, any two may be."""
    tracks: list[Track] = []
    known: list[_Known] = []
    for _, group in groupby(map(_Known, pieces), lambda piece: piece.frames[0]):
        starting = list(group)
        matches = _matched([[each.cost(piece) for each in known] for piece in starting])
        for index, piece in enumerate(starting):
            if index in matches:
                known[matches[index]].add(piece)
            else:
                known.append(piece)
                tracks.append(piece.track)
        known = _remembered(known)
    return tracks


def _remembered(known: list[_Known]) -> list[_Known]:
    """Or each passer-by in a street would be compared with all who came before."""
    last_seen = sorted(known, key=lambda each: each.frames[-1])[-REMEMBERED:]
    longest_seen = sorted(known, key=lambda each: len(each.frames))[-REMEMBERED:]
    kept = {*last_seen, *longest_seen}
    return [each for each in known if each in kept]


def _gallery(looks: list[Array]) -> Array:
    """Spread over time, so that it shows every side."""
    return np.array(looks[:: len(looks) // GALLERY + 1])


def _matched(costs: list[list[float]]) -> dict[int, int]:
    pairs = zip(*linear_sum_assignment(costs), strict=True) if costs and costs[0] else ()
    return {int(row): int(column) for row, column in pairs if costs[row][column] < NO_MATCH}


def _distance(first: Array, second: Array) -> float:
    return float(np.linalg.norm(first - second) / max(first[2], second[2]))


def place_of(person: Array) -> Array:
    """The skeleton's centre x, y and its extent."""
    points = person[BODY][seen(person[BODY]), :2]
    return np.array([*points.mean(axis=0), max(np.ptp(points, axis=0).max(), 1)])
