"""Messages for the user. They go through the logger named boomvvt."""

import logging
from collections.abc import Collection, Iterable
from functools import cache

LOG = logging.getLogger("boomvvt")


@cache
def warn_once(message: str) -> None:
    LOG.warning(message)


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def numbered(noun: str, numbers: Collection[int]) -> str:
    """As in "frame 3" and "frames 3, 8"."""
    return f"{noun} {listed(numbers)}" if len(numbers) == 1 else f"{noun}s {listed(numbers)}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves names as they are."""
    return text[:1].upper() + text[1:]
