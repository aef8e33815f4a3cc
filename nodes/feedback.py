"""Progress and cancelling, and what the page is told while a node runs."""

import base64
import io
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import comfy.model_management
import comfy.utils
from server import PromptServer

from ..boomvvt_core.host.sampling import PREVIEWS
from ..boomvvt_core.progress import Watcher
from . import films
from .signatures import signatures_of

EVENT = "boomvvt.progress"
EVERY = 0.25  # seconds between two messages of one stage
PREVIEW_SIDE = 256


class NodeProgress(Watcher):
    """A Progress for one run of one node. Every call is a point at which Cancel takes effect."""

    def __init__(self, hidden: Any) -> None:
        self.family = signatures_of(hidden).family(hidden.unique_id)
        self.bar = comfy.utils.ProgressBar(1)
        self.stage = self.cost = ""
        self.stage_began = self.windows_began = self.sent = 0.0
        self.preview: str | None = None
        self.coming: list[int] = []  # the length of each window that is yet to be finished
        self.frames_done = 0
        self.window_share = 0.0  # of the one that is being sampled
        self.finished: list[dict[str, Any]] = []

    def __call__(self, stage: str, done: int, total: int) -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        now = time.monotonic()
        is_new = stage != self.stage
        if is_new:
            self.stage = stage
            self.stage_began = now
            self.bar = comfy.utils.ProgressBar(max(total, 1))
        self.bar.update_absolute(done)
        share = done / max(total, 1)
        if stage.startswith("Window") and not stage.endswith("cache"):
            self.window_share = share
        if is_new or now - self.sent > EVERY:
            self.sent = now
            told = {
                "stage": stage,
                "share": share,
                "left": self._seconds_left(now, share),
                "cost": self.cost,
                "of_video": bool(self.coming),
            }
            PromptServer.instance.send_sync(
                EVENT, told | {"family": self.family, "preview": self.preview, "windows": self.finished}
            )

    @contextmanager
    def previewing(self) -> Iterator[None]:
        token = PREVIEWS.set(self._note_preview)
        try:
            yield
        finally:
            PREVIEWS.reset(token)

    def cost_known(self, cost: str) -> None:
        self.cost = cost

    def windows_coming(self, frames: list[range]) -> None:
        self.coming = [len(each) for each in frames]
        self.windows_began = time.monotonic()

    def window_finished(self, render: Any) -> None:
        self.frames_done += self.coming.pop(0)
        self.window_share = 0
        if self.coming:  # the whole result follows the last
            self.finished.append(films.of_window(render))

    def _seconds_left(self, now: float, share: float) -> float | None:
        """Of all the windows while there are any, and otherwise of this stage."""
        began = self.stage_began
        if self.coming:
            began = self.windows_began
            share = (self.frames_done + self.window_share * self.coming[0]) / (self.frames_done + sum(self.coming))
        return (now - began) * (1 - share) / share if share and now - began > 1 else None

    def _note_preview(self, image: Any) -> None:
        image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
        encoded = io.BytesIO()
        image.save(encoded, "JPEG", quality=90)
        self.preview = f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
