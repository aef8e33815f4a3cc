"""One pass over a source and its result, which gives every check's figure for every frame."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
from scipy.ndimage import median_filter

from ..geometry import Array
from ..media.survey import survey
from ..progress import Progress, counted, silent
from ..threads import ahead, in_parallel
from .changes import face_change, outside_change
from .checks import CHECKS, COLOUR, FACE, FLICKER, HANDS, LOOK, OLD, OUTSIDE, PRODUCT, SEAM, Check
from .closeup import Closeup
from .drift import Drift
from .flicker import flicker
from .leftovers import old_garment_left
from .likeness import match_in
from .look import Look
from .repainted import hands_or_hair_changed
from .report_input import ReportInput
from .surroundings import Surroundings

LOOKS_A_SECOND = 8
BESIDE_SEAM = 4  # frames on either side, whose flicker is what is usual there
Curves = dict[Check, Array]  # [N] each; NaN where the check does not apply
_Both = tuple[Array, Array]


def measure(checked: ReportInput, look: Look | None, progress: Progress = silent) -> Curves:
    count = len(checked.source)
    drift = Drift(checked, look)
    curves = {check: np.full(count, np.nan) for check in CHECKS}
    if checked.product:
        curves[PRODUCT] = np.full(count, np.nan)
    stride = max(round(checked.area.subject.rate / LOOKS_A_SECOND), 1)
    for frame, (figures, closeup) in enumerate(
        counted(_each_frame(checked, stride), count, "Checking the result", progress)
    ):
        if closeup:
            figures[COLOUR], figures[LOOK] = drift.at(frame, closeup, with_look=frame % stride == 0)
        for check, figure in figures.items():
            curves[check][frame] = figure
    for check in curves.keys() & {LOOK, PRODUCT}:  # one odd pose raises these for a moment, where a wrong print lasts
        looked = np.isfinite(curves[check])
        if looked.sum() >= 3:
            curves[check][looked] = median_filter(curves[check][looked], 3, mode="mirror")
    return _with_seams(
        curves, [after.start for before, after in pairwise(checked.windows) if before.stop == after.start]
    )


def _each_frame(checked: ReportInput, stride: int) -> Iterator[tuple[dict[Check, float], Closeup | None]]:
    area = checked.area
    subject = checked.area.subject
    faded = survey(checked.source).faded

    def of_frame(given: tuple[int, tuple[_Both | None, _Both | None]]) -> tuple[dict[Check, float], Closeup | None]:
        frame, (before, now) = given
        assert now
        figures = {OUTSIDE: outside_change(area, frame, *now), FACE: face_change(area, frame, *now)}
        closeup = Closeup.of(area, frame, *now) if subject.present[frame] else None
        if closeup:
            seen = Surroundings.of(area, frame, *now)
            figures |= {OLD: old_garment_left(seen), HANDS: hands_or_hair_changed(seen)}
        if closeup and checked.product and frame % stride == 0 and not faded[frame]:
            match = match_in(area, checked.product.product, frame, *now)
            figures[PRODUCT] = match.distance if match.judged else np.nan
        if closeup and before and frame not in subject.cuts:
            figures[FLICKER] = flicker(closeup, *before)
        return figures, closeup

    both = zip(ahead(checked.source.frames()), ahead(checked.frames(range(len(subject)))), strict=True)
    return in_parallel(of_frame, enumerate(pairwise(chain([None], both))))


def _with_seams(curves: Curves, seams: list[int]) -> Curves:
    """What a seam adds to the flicker round it is the seam's, so that each fault is reported once."""
    steps = curves[FLICKER]
    for seam in seams:
        beside = np.r_[steps[max(seam - BESIDE_SEAM, 0) : seam], steps[seam + 1 : seam + 1 + BESIDE_SEAM]]
        usual = np.nanmedian(beside) if np.isfinite(beside).any() else 0
        curves[SEAM][seam] = np.maximum(steps[seam] - usual, 0)
        steps[seam] = np.minimum(steps[seam], usual)
    return curves
