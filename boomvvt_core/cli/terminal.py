"""Messages and progress, on standard error."""

import logging
import sys
from typing import Any

from tqdm import tqdm

from ..messages import LOG


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


def show_messages() -> None:
    """The core's, each on a line of its own above the bar."""
    LOG.handlers = [_Say()]
    LOG.setLevel(logging.INFO)
    LOG.propagate = False


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


class Bars:
    """A Progress that shows one bar for each stage."""

    def __init__(self) -> None:
        self.stage = ""
        self.bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self.stage or done == 0:
            self.close()
            self.stage = stage
            self.bar = tqdm(desc=stage, total=total, initial=done, disable=None, leave=False)
            if self.bar.disable:
                say(stage)
        self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
