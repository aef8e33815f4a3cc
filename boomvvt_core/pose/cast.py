"""Everyone in a clip, numbered, and the choice of one of them."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Self

import numpy as np

from ..errors import UserError
from ..geometry import Array
from ..spans import split
from .keypoints import BODY, NOBODY, POINTS, Crowd, seen
from .tracking import Track, place_of

FLEETING = 3  # frames; a shorter track is taken for a false detection
IN_BACKGROUND = 0.5  # of the main person's height
APART = 0.15  # of a height; two skeletons that are nearer may be one person, detected twice
LONGEST_DROPOUT = 8  # frames


@dataclass(frozen=True, eq=False)
class Cast:
    tracks: list[Track]  # person 1 first
    frames: int
    cuts: tuple[int, ...] = ()

    @classmethod
    def of(cls, tracks: list[Track], frames: int, cuts: tuple[int, ...] = ()) -> Self:
        """False detections are numbered last, so that they do not shift the others."""
        if not tracks:
            raise UserError(NOBODY)
        return cls(sorted(tracks, key=lambda track: len(track.people) < FLEETING), frames, cuts)

    @cached_property
    def listed(self) -> dict[int, Track]:
        """Those worth offering, by number."""
        least = min(FLEETING, max(len(track.people) for track in self.tracks))
        return {number: track for number, track in enumerate(self.tracks, 1) if len(track.people) >= least}

    def numbers(self, person: int, also: Sequence[int] = ()) -> list[int]:
        """`person` 0 is the most prominent."""
        for number in (person, *also) if person else also:
            if not 1 <= number <= len(self.tracks):
                count = len(self.listed)
                raise UserError(f"There is no person {number}: the clip shows {count}. Choose from 1 to {count}.")
        numbers = list(dict.fromkeys([*([person] if person else self._unasked()), *also]))
        for first, second in combinations(numbers, 2):
            if second in also and (together := self._side_by_side(first, second)):
                raise UserError(
                    f"Persons {first} and {second} are both in frame {together[0]}, so they are two people: take "
                    f"{second} out of `also`. To dress both, give each a try-on of their own and join the two with "
                    "Combine Renders, or on the command line use --dress."
                )
        return numbers

    def describe(self, numbers: Sequence[int], most: int = 12) -> str:
        def where(track: Track) -> str:
            first = min(track.people)
            last = max(track.people)
            return f"frames {first}-{last}, first at x={place_of(track.people[first])[0]:.0f}"

        listed = [f"{number} ({where(track)})" for number, track in list(self.listed.items())[:most]]
        if len(self.listed) > most:
            listed.append(f"and {len(self.listed) - most} more")
        return f"Following person {' and '.join(map(str, numbers))}, of: {', '.join(listed)}"

    def split(self, numbers: Sequence[int]) -> tuple[Array, Crowd]:
        """The person, [N, POINTS, 3] and zero where absent, and everyone else's bodies. Earlier numbers come first."""
        points = np.zeros((self.frames, POINTS, 3), np.float32)
        for number in reversed(numbers):
            for frame, person in self.tracks[number - 1].people.items():
                points[frame] = person
        others: list[list[Array]] = [[] for _ in range(self.frames)]
        for number, track in self.listed.items():
            for frame, body in self._bodies(track).items():
                own = number in numbers and (frame not in track.people or (points[frame] == track.people[frame]).all())
                if not own:
                    others[frame].append(body)
        return points, [np.array(bodies, np.float32).reshape(-1, BODY.stop, 3) for bodies in others]

    def _side_by_side(self, first: int, second: int) -> list[int]:
        """The frames that show both in different places, unless they are too few to be more than a false detection."""
        one, other = (self.tracks[number - 1].people for number in (first, second))
        frames = []
        for frame in sorted(one.keys() & other.keys()):
            here, there = place_of(one[frame]), place_of(other[frame])
            if np.linalg.norm(here[:2] - there[:2]) > APART * max(here[2], there[2]):
                frames.append(frame)
        return frames if len(frames) >= min(FLEETING, self.frames) else []

    def _unasked(self) -> list[int]:
        """A lone model looks different in a close-up or in other light, so each shot's own person counts as them."""
        sizes = {n: {f: place_of(p)[2] for f, p in track.people.items()} for n, track in enumerate(self.tracks, 1)}
        main = max(sizes, key=lambda number: sum(sizes[number].values()))
        together = {n: sizes[n].keys() & sizes[main].keys() for n in self.listed if n != main}
        if any(sum(sizes[n][f] - IN_BACKGROUND * sizes[main][f] for f in frames) > 0 for n, frames in together.items()):
            return [main]
        by_shot: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
        for number in sizes:
            if not together.get(number):
                for frame, size in sizes[number].items():
                    by_shot[bisect(self.cuts, frame)][number].append(size)
        shots = split(range(self.frames), self.cuts)
        chosen = {main: None}  # a set that keeps its order
        for shot, shown in sorted(by_shot.items()):
            leading = max(shown, key=lambda number: sum(shown[number]))
            if len(shown[leading]) >= min(FLEETING, len(shots[shot]) / 2) and not any(n in chosen for n in shown):
                chosen[leading] = None
        return list(chosen)

    def _bodies(self, track: Track) -> dict[int, Array]:
        """With short dropouts filled, or the garment would flash over a passer-by."""
        bodies = {frame: person[BODY] for frame, person in track.people.items()}
        for before, after in pairwise(sorted(bodies)):
            if 1 < after - before <= LONGEST_DROPOUT + 1 and bisect(self.cuts, before) == bisect(self.cuts, after):
                both = (seen(bodies[before]) & seen(bodies[after]))[:, None]
                between = np.linspace(bodies[before], bodies[after], after - before + 1) * both
                bodies |= dict(enumerate(between[1:-1], before + 1))
        return bodies
