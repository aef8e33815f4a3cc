"""Stage 1: the person, through the whole clip."""

from itertools import islice

from ..media.clip import Clip
from ..media.survey import survey
from ..pose import keypoints
from ..pose.dwpose import DWPose
from ..pose.keypoints import Crowd, Entries
from ..pose.subject import Subject, follow
from ..pose.tracking import select_person
from ..progress import Progress, counted, silent

BATCH = 8


def detect_people(clip: Clip, dwpose: DWPose, progress: Progress = silent) -> Entries:
    crowd: Crowd = []
    frames = counted(clip.frames(), len(clip), f"Finding people ({dwpose.estimator.provider})", progress)
    while batch := list(islice(frames, BATCH)):
        crowd += dwpose(batch)
    return keypoints.to_entries(crowd, clip.size)


def only_person(entries: Entries, number: int) -> Entries:
    crowd, canvas = keypoints.parse(entries)
    return keypoints.to_entries([person[None][: int(person.any())] for person in select_person(crowd, number)], canvas)


def find_subject(clip: Clip, entries: Entries, number: int = 0, progress: Progress = silent) -> Subject:
    points = select_person(keypoints.fit(entries, clip.size, len(clip)), number)
    return follow(points, clip.size, float(clip.rate), survey(clip, progress).cuts)
