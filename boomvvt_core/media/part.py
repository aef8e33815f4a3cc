"""The part of a clip between two moments."""

from bisect import bisect_left
from datetime import timedelta

from ..errors import UserError
from ..moments import Moment
from .clip import Clip, within_limits

ROUNDING = 0.001  # seconds; Matroska's stamps are no finer


def part_between(clip: Clip, start: Moment | None, end: Moment | None) -> Clip:
    """Both count from the file's first frame. A frame as the end is the last one, as an editor's out point is."""
    whole = clip.untrimmed
    first = _frame_at(whole, start) if isinstance(start, timedelta) else start or 0
    stop = len(whole)
    if end is not None:
        stop = _frame_at(whole, end) if isinstance(end, timedelta) else min(end + 1, stop)
    if first >= stop:
        raise UserError(
            f"`start` and `end` leave no frame of {whole.name}, which has frames 0 to {len(whole) - 1} and lasts "
            f"{whole.seconds(len(whole)):.2f}s. Choose a start inside it, and a later end."
        )
    return within_limits(clip if clip.span == range(first, stop) else whole.part(range(first, stop)))


def _frame_at(clip: Clip, time: timedelta) -> int:
    """The first that begins no earlier."""
    return bisect_left(range(len(clip)), time.total_seconds() - ROUNDING, key=clip.seconds)
