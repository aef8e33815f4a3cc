"""One window's finishing on another thread, so that the card can begin the next."""

from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from typing import Self

import torch

from ..progress import Progress

GLANCE = 0.2  # seconds between reports, while the caller has nothing else to do


@dataclass(frozen=True)
class _Task:
    work: Callable[[], None]
    then: Callable[[], None]
    future: futures.Future[None]


class Background:
    """One task at a time. Its progress and its end are reported on the caller's thread."""

    def __init__(self, progress: Progress) -> None:
        self._listener = progress
        self._pool = futures.ThreadPoolExecutor(1)
        self._task: _Task | None = None
        self._latest: tuple[str, int, int] | None = None
        self._is_cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A task stops at its next report. One that has no more to make is quick, and is not lost."""
        self._is_cancelled = True
        self._pool.shutdown()

    def progress(self, stage: str, done: int, total: int) -> None:
        """For the task to call."""
        if self._is_cancelled:
            raise futures.CancelledError
        self._latest = stage, done, total

    def start(self, work: Callable[[], None], then: Callable[[], None]) -> None:
        self.wait()
        self._task = _Task(work, then, self._pool.submit(work))

    def poll(self) -> None:
        if self._task and self._task.future.done() and not self._task.future.exception():
            self.wait()

    def wait(self) -> None:
        task = self._task
        if task is None:
            return
        self._task = None
        try:
            self._follow(task.future)
        except torch.OutOfMemoryError:  # the sampler had the card's memory, and is idle now
            self._follow(self._pool.submit(task.work))
        task.then()

    def _follow(self, future: futures.Future[None]) -> None:
        while futures.wait([future], GLANCE).not_done:
            if self._latest:
                self._listener(*self._latest)
        self._latest = None
        future.result()
