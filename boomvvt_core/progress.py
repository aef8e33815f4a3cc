"""How a stage reports progress. The listener cancels the stage by raising."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]  # stage, done, total
OnStep = Callable[[int, int], None]  # done, total


def silent(*_: object) -> None:
    """Listens to nothing."""


class Watcher:
    """A Progress that is also one of these is told more."""

    def cost_known(self, cost: str) -> None:
        """Of the video, before any of it is sampled, unless it is the usual one."""

    def windows_coming(self, frames: list[range]) -> None:
        """Those that are yet to be sampled, in order."""

    def window_finished(self, render: Any) -> None:
        """A Render of that window alone."""


def watcher_of(progress: Progress) -> Watcher:
    return progress if isinstance(progress, Watcher) else Watcher()


def counted(items: Iterable[Item], total: int, stage: str, progress: Progress) -> Iterator[Item]:
    progress(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(stage, done, total)
