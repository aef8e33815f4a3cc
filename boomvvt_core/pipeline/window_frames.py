"""Cropping each window's frames out of the clip."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Self

import numpy as np

from ..geometry import Array, View
from ..masks.edit_area import EditArea
from ..media.clip import Clip
from ..models.base import WindowRequest, WindowSpec
from ..threads import ahead, in_parallel
from .keyframes import Keyframes
from .planning import Plan
from .references import reference_picture_of
from .windows import Window


@dataclass(frozen=True, eq=False)
class WindowCrops:
    """A window's frames in its view, each [T, ...]. They are filled in as they are cropped."""

    source: Array
    edit_area: Array
    reach: Array  # that and what lies near enough to be pasted back
    controls: dict[str, Array] = field(default_factory=dict)
    dressed: dict[int, Array] = field(default_factory=dict)  # its keyframes, by frame of the window
    whole: dict[int, Array] = field(default_factory=dict)  # the overlap's sources, to composite the last window over

    @classmethod
    def empty(cls, count: int, view: View) -> Self:
        shape = count, *view.size[::-1]
        return cls(np.empty((*shape, 3), np.uint8), np.empty(shape, bool), np.empty(shape, bool))

    def put_control(self, name: str, index: int, control: Array) -> None:
        if name not in self.controls:  # of two threads that come first, both get the same array
            self.controls.setdefault(name, np.empty((len(self.source), *control.shape), control.dtype))
        self.controls[name][index] = control


def crop_frames(keyframes: Keyframes, area: EditArea, planned: Plan, spec: WindowSpec) -> Iterator[WindowCrops]:
    """Each window's crops, once for every frame that they gain. The next are cropped while the caller samples these."""

    def frames() -> Iterator[tuple[WindowCrops, Window, int, Array]]:
        for window, own in groupby(_pictures(keyframes.clip, planned, spec.overlap), itemgetter(0)):
            crops = WindowCrops.empty(len(window.frames), planned[window])
            yield from ((crops, *each) for each in own)

    def crop(item: tuple[WindowCrops, Window, int, Array]) -> WindowCrops:
        crops, window, frame, picture = item
        index = frame - window.frames.start
        view = planned[window]
        crops.source[index] = view.picture(picture)
        crops.edit_area[index] = area.draw(frame, view)
        crops.reach[index] = area.reach(frame, view, crops.edit_area[index])
        for name, control in spec.controls(picture, frame, view, area).items() if spec.controls else ():
            crops.put_control(name, index, control)
        if frame in window.keyframes and frame in keyframes.dressed:
            crops.dressed[index] = view.picture(keyframes.over(frame, picture))
        if frame not in window.new:
            crops.whole[index] = picture
        return crops

    return ahead(in_parallel(crop, frames()), spec.length)


def request_of(
    keyframes: Keyframes, area: EditArea, crops: WindowCrops, finished: Iterable[Array], window: Window, view: View
) -> WindowRequest:
    """`finished` are the whole frames that the window continues from."""
    overlap = [view.picture(picture) for picture in finished]
    indices = [frame - window.frames.start for frame in window.keyframes]
    return WindowRequest(
        frames=window.frames,
        view=view,
        source=crops.source,
        overlap=np.array(overlap, np.uint8).reshape(-1, *crops.source.shape[1:]),
        keyframes={index: crops.dressed[index] for index in indices if index in crops.dressed},
        reference=reference_picture_of(keyframes, area, window, view),
        edit_area=crops.edit_area,
        reach=crops.reach,
        controls=crops.controls,
    )


def window_request(
    keyframes: Keyframes, area: EditArea, finished: Iterable[Array], window: Window, view: View, spec: WindowSpec
) -> WindowRequest:
    """Of one window alone."""
    *_, crops = crop_frames(keyframes, area, {window: view}, spec)
    return request_of(keyframes, area, crops, finished, window, view)


def _pictures(clip: Clip, planned: Plan, overlap: int) -> Iterator[tuple[Window, int, Array]]:
    """In one reading of the clip. A seek for each window could decode every frame four times."""
    wanted = sorted({frame for window in planned for frame in window.frames})
    pictures = zip(wanted, clip.frames(wanted), strict=True)
    recent = deque[tuple[int, Array]](maxlen=max(overlap, 1))
    for window in planned:
        for frame in window.frames:
            if frame not in dict(recent):
                recent.append(next(pictures))
            yield window, frame, dict(recent)[frame]
