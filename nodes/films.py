"""The small videos that the panels play. A browser cannot be relied on to play a user's own file."""

import uuid
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..boomvvt_core.geometry import Array, Box, View
from ..boomvvt_core.media.writer import write_frames, write_like
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.progress import Progress, counted
from .panel_store import path_for

SIDE = 960
WINDOW_SIDE = 512


def of_window(render: Render) -> dict[str, Any]:
    (sampled,) = render.windows
    new = sampled.window.new
    view = View.capped(Box.whole(render.clip.size), WINDOW_SIDE)
    path = path_for(".mp4", uuid.uuid4().hex)
    write_frames([view.picture(frame) for frame in render.composited(new)], max(round(render.clip.rate), 1), path)
    return {"first": new.start, "last": new[-1], "film": path.name}


def for_review(render: Render, progress: Progress) -> dict[str, Any]:
    """The source, the result and the matte side by side in one video, so that they cannot drift apart."""
    clip = render.clip
    view = View.capped(Box.whole(clip.size), SIDE)

    def triples() -> Iterator[Array]:
        for source, layer in zip(clip.frames(), render.layers(), strict=True):
            matte = np.zeros_like(source)
            if layer:
                matte[layer.view.box.slices] = 255 * layer.matte[..., None]
            result = layer.over(source.copy()) if layer else source
            yield np.hstack([view.picture(picture) for picture in (source, result, matte)])

    path = path_for(".mp4", uuid.uuid4().hex)
    write_like(clip, counted(triples(), len(clip), "Preparing the review", progress), path)
    return {"film": path.name, "size": view.size, "times": [round(clip.seconds(f), 4) for f in range(len(clip) + 1)]}
