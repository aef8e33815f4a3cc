"""GSKS with facing: one square front, one square back, and never a spoiled frame if there is a choice.

Algorithm 1 sees only limb directions. Legs point down from every side, so it seldom finds the back of a garment.
"""

import numpy as np
from scipy.ndimage import percentile_filter

from ..config import Category
from ..geometry import Array, Box
from ..masks.bystanders import is_crowded
from ..media.survey import CELLS, Survey
from ..pose.keypoints import BODY, seen
from ..pose.subject import Subject
from .gsks import Scores, apart_from, best, score

FRONT = 1
BACK = -1
SQUARE = 0.8
NEARLY_BEST = 0.92
LEAST_TURNED = 0.5
SHORTLIST = 3
BLURRED = 0.55  # of the edge energy usual in the second around a frame
FAULTS = ("not found", "fade", "fleeting shot", "unsure pose", "someone close", "blur")  # by rank
FITTEST = len(FAULTS)


def fitness(subject: Subject, survey: Survey) -> Array:
    """[N] rank of each frame as a keyframe, from 0 (nobody there) to FITTEST. Each fault outweighs those after it."""
    detail = np.zeros(len(subject))
    for frame in np.flatnonzero(subject.present):
        body = subject.points[frame, BODY]
        cells = Box.around(body[seen(body), :2] / subject.size * CELLS, 0.5).clipped((CELLS, CELLS))
        detail[frame] = survey.detail[frame][cells.slices].mean()
    blurred = detail < BLURRED * percentile_filter(detail, 60, round(subject.rate) | 1, mode="mirror")
    # A shot of a few frames is a flash or a stray detection, and a poor place for the primary keyframe.
    fleeting = np.zeros(len(subject), bool)
    for appearance in subject.appearances():
        fleeting[appearance] = len(appearance) < 0.25 * subject.rate
    crowded = np.array([bool(subject.present[frame]) and is_crowded(subject, frame) for frame in range(len(subject))])
    faults = [~subject.present, survey.faded, fleeting, ~subject.sound, crowded, blurred]
    return np.select(faults, range(FITTEST), FITTEST)


def shortlists(subject: Subject, fit: Array, category: Category) -> dict[int, Array]:
    """For each side that the clip shows, the few frames that pose alone makes the best. SAM is run on these."""
    limbs_seen = score(subject.detected, np.zeros(len(subject)), category, 0).capacity
    # Blur only breaks ties here: a soft picture of the back is worth more than none.
    usable = np.flatnonzero(fit >= min(fit.max(), FITTEST - 1))
    lists = {}
    for side in (FRONT, BACK):
        turned = side * subject.facing
        most = turned[usable].max()
        if most < LEAST_TURNED:
            continue
        square = usable[turned[usable] >= max(NEARLY_BEST * most, min(most, SQUARE))]
        square = square[fit[square] == fit[square].max()]
        listed: list[int] = []
        while len(listed) < SHORTLIST and len(left := apart_from(square, listed, round(subject.rate / 3) + 1)):
            listed.append(best(left, limbs_seen, turned))
        lists[side] = np.array(sorted(listed))
    return lists


def pick_views(subject: Subject, fit: Array, scores: Scores, category: Category, count: int) -> dict[int, str]:
    """Frames in the order chosen, each with the reason."""
    usable = np.flatnonzero(fit == fit.max())
    chosen: dict[int, str] = {}
    for side, listed in list(shortlists(subject, fit, category).items())[:count]:
        chosen[best(listed, scores.capacity)] = "front" if side == FRONT else "back"
    if not chosen:
        chosen[best(usable, scores.capacity)] = "most visible"
    while len(chosen) < count and len(candidates := apart_from(usable, list(chosen))):
        turn = np.abs(subject.facing[:, None] - subject.facing[list(chosen)]).min(axis=1)
        chosen[best(candidates, (scores.difference(list(chosen)) + turn) * scores.capacity)] = "another view"
    return chosen
