"""Stage 1: the person, through the whole clip."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ..geometry import Array
from ..kept.store import Store, kept_arrays
from ..media.clip import Clip
from ..media.survey import survey
from ..pose import keypoints
from ..pose.cast import Cast
from ..pose.dwpose import DWPose
from ..pose.keypoints import Crowd, Entries
from ..pose.looks import look_of
from ..pose.subject import Subject, follow
from ..pose.tracking import join, link
from ..progress import Progress, counted, silent
from ..threads import ahead

BATCH = 8


def detect_people(clip: Clip, dwpose: DWPose, progress: Progress = silent, store: Store | None = None) -> Entries:
    def detect() -> dict[str, Array]:
        crowd: Crowd = []
        pictures = ahead(clip.rough_frames(), BATCH)
        frames = counted(pictures, len(clip), f"Finding people ({dwpose.estimator.provider})", progress)
        while batch := list(islice(frames, BATCH)):
            crowd += dwpose(batch)
        return {"people": np.concatenate(crowd), "counts": np.array([len(people) for people in crowd])}

    found = kept_arrays(store, ["people", clip.identity, dwpose.files], detect)
    return keypoints.to_entries(np.split(found["people"], np.cumsum(found["counts"])[:-1]), clip.size)


def find_cast(entries: Entries, clip: Clip | None, progress: Progress = silent) -> Cast:
    """In pixels of the clip. Without one, people are told apart by place and motion alone."""
    if clip is None:
        crowd, _ = keypoints.parse(entries)
        return Cast.of(join(link(crowd)), len(crowd))
    crowd, cuts = keypoints.fit(entries, clip.size, len(clip)), survey(clip, progress).cuts
    pieces = link(crowd, cuts=cuts)
    if len(pieces) > 1:
        frames = zip(counted(clip.rough_frames(), len(clip), "Telling people apart", progress), crowd, strict=True)
        pieces = link(crowd, ([look_of(picture, person) for person in people] for picture, people in frames), cuts)
    return Cast.of(join(pieces), len(clip), cuts)


def subject_of(cast: Cast, numbers: Sequence[int], clip: Clip) -> Subject:
    return _followed(*cast.split(numbers), clip, cast.cuts)


def find_subject(clip: Clip, entries: Entries, progress: Progress = silent) -> Subject:
    """The person whom the keypoints mark as chosen, or else the most prominent."""
    if keypoints.is_chosen(entries):
        return _followed(*keypoints.fit_chosen(entries, clip.size, len(clip)), clip, survey(clip, progress).cuts)
    cast = find_cast(entries, clip, progress)
    return subject_of(cast, cast.numbers(0), clip)


def _followed(points: Array, others: Crowd, clip: Clip, cuts: tuple[int, ...]) -> Subject:
    return replace(follow(points, clip.size, float(clip.rate), cuts), others=others if any(map(len, others)) else ())
