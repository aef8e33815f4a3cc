"""Messages and progress, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Bars:
    """A Progress that shows one bar for each stage."""

    def __init__(self) -> None:
        self.stage = ""
        self.bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self.stage or done == 0:
            self.close()
            self.stage, self.bar = stage, tqdm(desc=stage, total=total, initial=done, disable=None, leave=False)
            if self.bar.disable:
                say(stage)
        self.bar.update(done - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
