"""A render's MP4, composited and encoded on another thread while its later windows are still being sampled."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self
from weakref import WeakKeyDictionary

import av

from ..cache.workspace import HeldPath
from ..errors import UserError
from ..media import yuv420
from ..media.destinations import is_master
from ..media.writer import write_like
from ..progress import Progress, counted, silent
from ..threads import ahead
from .background import Background
from .composite import Render, SampledWindow, for_mp4

# By the render itself, so that a copy with other settings has none.
ENCODED: WeakKeyDictionary[Any, HeldPath] = WeakKeyDictionary()


def encodes_early(video: str | Path | None, people: int) -> bool:
    """A master would need its room twice, and a second person's layer may go over the first's."""
    return people == 1 and video is not None and not is_master(Path(video))


class EarlyVideo:
    """Add the windows to `render` through it, in the clip's order, and then call `finish`."""

    def __init__(self, render: Render, progress: Progress) -> None:
        self.render = render
        self._background = Background(progress)
        self._ready = SimpleQueue[int | None]()  # how many frames are, or None once no more will be

    def __enter__(self) -> Self:
        self._background.start(self._encode, then=silent)
        return self

    def __exit__(self, *_: object) -> None:
        self._ready.put(None)
        self._background.__exit__()

    def add(self, sampled: SampledWindow) -> None:
        self.render.add(sampled)
        self._ready.put(sampled.window.new.stop)

    def finish(self) -> Render:
        self._ready.put(len(self.render.clip))
        self._background.wait()
        return self.render

    def _encode(self) -> None:
        clip = self.render.clip
        file = self.render.cache.workspace.new_file(".mp4")
        frames = counted(self._frames(), len(clip), "Compositing", self._background.progress)
        with suppress(UserError):  # if the cache's disk is full, saving can still encode straight to the output's
            write_like(clip, frames, Path(file))
            ENCODED[self.render] = file

    def _frames(self) -> Iterator[av.VideoFrame]:
        pictures = ahead(yuv420.read(self.render.clip))
        done = 0
        while done < len(self.render.clip):
            ready = self._ready.get()
            if ready is None:
                raise CancelledError
            layers = self.render.layers(range(done, ready))
            yield from for_mp4(layers, islice(pictures, ready - done), self.render.clip.size)
            done = ready
