"""Stage 2: the person, through the whole clip."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline

from ..config import DEFAULTS, Category, TryOnConfig
from ..errors import UserError
from ..geometry import Array
from ..media.clip import Clip
from ..media.rgb import ROUGH
from ..media.survey import survey
from ..messages import LOG
from ..pose import keypoints
from ..pose.cast import Cast
from ..pose.coasting import coasted
from ..pose.keypoints import HIPS, SHOULDERS, Crowd, Entries, seen
from ..pose.looks import look_of
from ..pose.subject import Subject, follow
from ..pose.tracking import join, link
from ..progress import Progress, counted, silent

# Along the flanks: shoulder 0, hip 1, knee 2, ankle 3.
PLACES = {Category.UPPER: (0, 0.9), Category.LOWER: (0.9, 2.8), Category.FULL: (0, 2.8), Category.OUTER: (0, 1.5)}


def find_cast(entries: Entries, clip: Clip | None, progress: Progress = silent) -> Cast:
    """In pixels of the clip. Without one, people are told apart by place and motion alone."""
    if clip is None:
        crowd, _ = keypoints.parse(entries)
        return Cast.of(join(link(crowd)), len(crowd))
    crowd = keypoints.fit(entries, clip.size, len(clip), clip.stored_size)
    cuts = survey(clip, progress).cuts
    pieces = link(crowd, cuts=cuts)
    if len(pieces) > 1:
        pictures = map(clip.converter(ROUGH).on_white, clip.decoded())
        frames = zip(counted(pictures, len(clip), "Telling people apart", progress), crowd, strict=True)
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
    subject = coasted(follow(points, clip.size, float(clip.rate), cuts), clip)
    return replace(subject, others=others if any(map(len, others)) else ())


def where_worn(subject: Subject, config: TryOnConfig) -> Subject:
    """Without the frames that show no part of any garment's place, which would be sampled for nothing."""
    if not any(shows_place(subject, frame, config.category) for frame in range(len(subject))):
        place = "the hips or the legs" if config.category is Category.LOWER else "the person's trunk"
        raise UserError(
            f"The clip never shows {place}, where a garment of the category {config.category} goes. "
            "Choose another category, or a clip that shows more of the person."
        )
    if any(category is not Category.UPPER for category in (config.category, *(layer for layer, _ in config.over))):
        return subject
    has_trunk = seen(subject.points[:, SHOULDERS + HIPS]).any(axis=1)
    return replace(subject, torso=subject.torso * has_trunk)


def shows_place(subject: Subject, frame: int, category: Category) -> bool:
    if not subject.present[frame]:
        return False
    first, last = PLACES[category]
    flanks = subject.skeleton(frame).flanks
    points = make_interp_spline(range(4), [*flanks, flanks.mean(axis=0)], k=1, axis=1)(np.linspace(first, last, 17))
    return bool(((points >= 0) & (points < subject.size)).all(axis=2).any())
