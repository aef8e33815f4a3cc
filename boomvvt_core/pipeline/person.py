"""Stage 2: the person, through the whole clip."""

from dataclasses import replace

from ..config import DEFAULTS, TryOnConfig
from ..geometry import Array
from ..media.clip import Clip
from ..media.survey import survey
from ..messages import LOG
from ..pose import keypoints
from ..pose.cast import Cast
from ..pose.keypoints import Crowd, Entries
from ..pose.looks import look_of
from ..pose.subject import Subject, follow
from ..pose.tracking import join, link
from ..progress import Progress, counted, silent


def find_cast(entries: Entries, clip: Clip | None, progress: Progress = silent) -> Cast:
    """In pixels of the clip. Without one, people are told apart by place and motion alone."""
    if clip is None:
        crowd, _ = keypoints.parse(entries)
        return Cast.of(join(link(crowd)), len(crowd))
    crowd = keypoints.fit(entries, clip.size, len(clip))
    cuts = survey(clip, progress).cuts
    pieces = link(crowd, cuts=cuts)
    if len(pieces) > 1:
        frames = zip(counted(clip.rough_frames(), len(clip), "Telling people apart", progress), crowd, strict=True)
        pieces = link(crowd, ([look_of(picture, person) for person in people] for picture, people in frames), cuts)
    return Cast.of(join(pieces), len(clip), cuts)


def find_subject(clip: Clip, entries: Entries, config: TryOnConfig = DEFAULTS, progress: Progress = silent) -> Subject:
    """The person whom `config` names, or whom the keypoints mark as chosen, or else the most prominent."""
    if keypoints.is_chosen(entries) and not (config.person or config.also):
        points, others = keypoints.fit_chosen(entries, clip.size, len(clip))
        return _followed(points, others, clip, survey(clip, progress).cuts)
    cast = find_cast(entries, clip, progress)
    numbers = cast.numbers(config.person, config.also)
    if len(cast.listed) > 1:
        LOG.info("%s. Choose with --person, and with --also if two of these are one person.", cast.describe(numbers))
    points, others = cast.split(numbers)
    return _followed(points, others, clip, cast.cuts)


def _followed(points: Array, others: Crowd, clip: Clip, cuts: tuple[int, ...]) -> Subject:
    return replace(follow(points, clip.size, float(clip.rate), cuts), others=others if any(map(len, others)) else ())
