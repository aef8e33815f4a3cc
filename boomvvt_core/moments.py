"""A place in a clip, as a user types it: a frame's number, or a time."""

import operator
import re
from datetime import timedelta
from typing import Any

Moment = int | timedelta
FRAME = re.compile(r"\d{1,9}")
TIME = re.compile(r"(?:(?P<minutes>\d{1,4}):)?(?P<seconds>\d{1,6}(?:[.,]\d{0,9})?|[.,]\d{1,9})\s*(?P<unit>s|sec)?")


def parse_moment(value: Any) -> Moment | None:
    """A bare 4.5 may be meant either way, and so may 1:02:03, which is also what a spreadsheet makes of 1:02."""
    if value is None or isinstance(value, timedelta):
        return value
    typed = (value if isinstance(value, str) else str(operator.index(value))).strip().lower()
    if not typed:
        return None
    if FRAME.fullmatch(typed):
        return int(typed)
    time = TIME.fullmatch(typed)
    if not time or not (time["minutes"] or time["unit"]):
        raise ValueError(f"'{value}' is not a frame, as in 120, or a time, as in 4.5s or 1:04.5")
    return timedelta(minutes=int(time["minutes"] or 0), seconds=float(time["seconds"].replace(",", ".")))
