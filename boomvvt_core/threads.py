"""Streams that are worked on by other threads, a few items at a time. OpenCV, NumPy and PyAV release the GIL.

Progress stays with the caller, since its listener cancels by raising.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, repeat, takewhile
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKERS = min(os.cpu_count() or 1, 6)  # each holds a frame or two
_END: Any = object()


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`. Unlike an executor's own, it does not read all of `items` at once."""
    return _in_order(work, iter(items), WORKERS, WORKERS + 1)


def ahead(items: Iterable[Item], count: int = 2) -> Iterator[Item]:
    """The same items, made up to `count` before they are asked for."""
    made = _in_order(lambda source: next(source, _END), repeat(iter(items)), 1, count)
    return takewhile(lambda item: item is not _END, made)


def _in_order(work: Callable[[Item], Result], items: Iterator[Item], workers: int, waiting: int) -> Iterator[Result]:
    pool = ThreadPoolExecutor(workers)
    try:
        coming = deque(pool.submit(work, item) for item in islice(items, waiting))
        while coming:
            result = coming.popleft().result()
            coming.extend(pool.submit(work, item) for item in islice(items, 1))
            yield result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
