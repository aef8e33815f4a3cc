"""Wall time by stage, and the highest that a gauge reads while something runs."""

import multiprocessing
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import psutil
import torch

Result = TypeVar("Result")
GIB = 2**30
READ_EVERY = 0.1  # seconds


def now() -> float:
    """Once the GPU has finished what it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def in_new_process(work: Callable[..., Result], *given: Any) -> Result:
    """Its RAM is then its own, and so is its ComfyUI, which settles on a device when it is imported."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *given).result()


class Stopwatch:
    """Time in a stage within another counts for the inner one alone. Stages on different threads may overlap."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._open: dict[int, list[str]] = defaultdict(list)  # by thread

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        outer = self._open[threading.get_ident()]
        outer.append(stage)
        start = now()
        try:
            yield
        finally:
            spent = now() - start
            self.seconds[outer.pop()] += spent
            if outer:
                self.seconds[outer[-1]] -= spent

    def watch(self, owner: Any, function: str, stage: str) -> None:
        setattr(owner, function, self(stage)(getattr(owner, function)))


class Peak:
    def __init__(self, gauge: Callable[[], int]) -> None:
        self.gauge = gauge
        self.most = 0
        self.done = threading.Event()
        self.reader = threading.Thread(target=self._read)

    def __enter__(self) -> "Peak":
        self.reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.reader.join()

    @property
    def gib(self) -> float:
        return self.most / GIB

    def _read(self) -> None:
        self.most = self.gauge()
        while not self.done.wait(READ_EVERY):
            self.most = max(self.most, self.gauge())


def ram_in_use(process: psutil.Process | None = None) -> int:
    """Less the mapped files, which Linux takes back when it needs the room."""
    memory = (process or psutil.Process()).memory_info()
    return memory.rss - getattr(memory, "shared", 0)
