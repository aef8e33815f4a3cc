"""Cropping each window's frames out of the clip."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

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
class FrameCrop:
    """One frame, in its window's view."""

    source: Array
    edit_area: Array
    reach: Array  # that and what lies near enough to be pasted back
    controls: dict[str, Array]
    dressed: Array | None  # of a keyframe
    whole: Array | None  # of a frame of the overlap: the source's, to composite the last window over


def crop_frames(keyframes: Keyframes, area: EditArea, planned: Plan, spec: WindowSpec) -> Iterator[FrameCrop]:
    """Every frame of every window. The next window is cropped while the caller samples this one."""

    def crop(item: tuple[Window, int, Array]) -> FrameCrop:
        window, frame, picture = item
        view = planned[window]
        edit_area = area.draw(frame, view)
        return FrameCrop(
            source=view.picture(picture),
            edit_area=edit_area,
            reach=area.reach(frame, view, edit_area),
            controls=spec.controls(picture, frame, view, area) if spec.controls else {},
            dressed=view.picture(keyframes.over(frame, picture))
            if frame in window.keyframes and frame in keyframes.dressed
            else None,
            whole=None if frame in window.new else picture,
        )

    return ahead(in_parallel(crop, _pictures(keyframes.clip, planned, spec.overlap)), spec.length)


def request_of(
    keyframes: Keyframes, area: EditArea, crops: list[FrameCrop], finished: Iterable[Array], window: Window, view: View
) -> WindowRequest:
    """`finished` are the whole frames that the window continues from."""
    overlap = [view.picture(picture) for picture in finished]
    indices = [frame - window.frames.start for frame in window.keyframes]
    return WindowRequest(
        frames=window.frames,
        view=view,
        source=np.array([crop.source for crop in crops]),
        overlap=np.array(overlap, np.uint8).reshape(-1, *crops[0].source.shape),
        keyframes={index: still for index in indices if (still := crops[index].dressed) is not None},
        reference=reference_picture_of(keyframes, area, window, view),
        edit_area=np.array([crop.edit_area for crop in crops]),
        reach=np.array([crop.reach for crop in crops]),
        controls={name: np.array([crop.controls[name] for crop in crops]) for name in crops[0].controls},
    )


def window_request(
    keyframes: Keyframes, area: EditArea, finished: Iterable[Array], window: Window, view: View, spec: WindowSpec
) -> WindowRequest:
    """Of one window alone."""
    return request_of(keyframes, area, list(crop_frames(keyframes, area, {window: view}, spec)), finished, window, view)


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
