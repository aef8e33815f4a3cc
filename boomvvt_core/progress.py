"""How a stage reports progress. The listener cancels the stage by raising."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]  # stage, done, total
OnStep = Callable[[int, int], None]  # done, total


def silent(*_: object) -> None:
    """Listens to nothing."""


def counted(items: Iterable[Item], total: int, stage: str, progress: Progress) -> Iterator[Item]:
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)
