"""A result, its garment layer or its matte as ProRes, in the source's own pixels, colour space and timecode."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..media.clip import Clip
from ..media.colour_space import BLACK, EXCURSIONS, ColourSpace
from ..media.overlay import Overlay
from ..media.planes import YUV422, YUVA444, MasterFormat, Planes
from ..media.writer import write_master
from ..progress import Progress, counted, silent
from ..threads import ahead, in_parallel
from .composite import Layer
from .layer_stack import Layered


def write_video(render: Layered, path: Path, progress: Progress = silent, comment: str = "") -> None:
    form = MasterFormat.of(render.clip)

    def pasted(pair: tuple[Planes, Layer | None]) -> Planes:
        planes, layer = pair
        if layer:
            _overlay(layer, render.clip).paste(planes, form.space)
        return planes

    frames = in_parallel(pasted, zip(ahead(form.read(render.clip)), render.layers(), strict=True))
    write_master(render.clip, counted(frames, len(render.clip), "Compositing", progress), form, path, comment=comment)


def write_layer(render: Layered, path: Path, progress: Progress = silent, comment: str = "") -> None:
    """4444 with straight alpha. Laid over the source, it gives the master."""
    form = replace(MasterFormat.of(render.clip), pixels=YUVA444)

    def cut_out(pair: tuple[Planes, Layer | None]) -> Planes:
        source, layer = pair
        planes = form.filled(*BLACK, 0)
        if layer:
            overlay = _overlay(layer, render.clip)
            replace(overlay, matte=np.ones_like(overlay.matte)).paste(source, form.space)
            for plane, pasted in zip(planes[:3], source, strict=False):
                plane[overlay.box.slices] = pasted[overlay.box.slices]
            planes[3][overlay.box.slices] = (overlay.matte * source[3][overlay.box.slices]).round()
        return planes

    frames = in_parallel(cut_out, zip(ahead(form.read(render.clip)), render.layers(), strict=True))
    frames = counted(frames, len(render.clip), "Writing the layer", progress)
    write_master(render.clip, frames, form, path, with_sound=False, comment=comment)


def write_matte(render: Layered, path: Path, progress: Progress = silent, comment: str = "") -> None:
    form = replace(MasterFormat.of(render.clip), pixels=YUV422, space=ColourSpace())

    def greys() -> Iterator[Planes]:
        for layer in counted(render.layers(), len(render.clip), "Writing the matte", progress):
            planes = form.filled(*BLACK)
            if layer:
                overlay = _overlay(layer, render.clip)
                planes[0][overlay.box.slices] = (BLACK[0] + EXCURSIONS[0] * overlay.matte).round()
            yield planes

    write_master(render.clip, greys(), form, path, with_sound=False, comment=comment)


def _overlay(layer: Layer, clip: Clip) -> Overlay:
    return layer.overlay.as_stored(clip.size, clip.stored_size)
