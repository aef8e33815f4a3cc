"""Cutting windows' pictures out of the clip."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..geometry import Array, View
from ..media.clip import Clip
from ..pose.drawing import draw_pose
from ..pose.faces import face_crop, face_outline
from ..region.edit_area import EditArea
from ..threads import ahead, in_parallel
from ..video.inputs import WindowPixels
from ..video.layout import MOST_GUIDANCE, Layout
from ..video.windows import Window
from .keyframes import Keyframes
from .planning import Plan


@dataclass(frozen=True, eq=False)
class FrameCut:
    """One frame, in its window's view."""

    source: Array
    pose: Array
    edited: Array  # the edit area
    reach: Array  # that and what lies near enough to be pasted back
    blacked_out: Array | None
    face: Array | None
    dressed: Array | None  # of a keyframe
    whole: Array | None  # of a guidance frame: the source's, to composite the last window over


def cut_frames(keyframes: Keyframes, area: EditArea, planned: Plan, layout: Layout) -> Iterator[FrameCut]:
    """Every frame of every window. The next window is cut while the caller samples this one."""
    cuts = in_parallel(partial(_cut, keyframes, area, planned, layout), _pictures(keyframes.clip, planned))
    return ahead(cuts, layout.window)


def joined(cuts: list[FrameCut], finished: Iterable[Array], window: Window, view: View) -> WindowPixels:
    """`finished` are the whole frames that the window continues from."""
    guidance, first = [view.picture(picture) for picture in finished], window.frames.start
    return WindowPixels(
        source=np.array([cut.source for cut in cuts]),
        pose=np.array([cut.pose for cut in cuts]),
        guidance=np.array(guidance, np.uint8).reshape(-1, *cuts[0].source.shape),
        keyframes={frame - first: np.asarray(cuts[frame - first].dressed) for frame in window.keyframes},
        blacked_out=None if cuts[0].blacked_out is None else np.array([cut.blacked_out for cut in cuts]),
        faces=None if cuts[0].face is None else np.array([cut.face for cut in cuts]),
    )


def window_pixels(
    keyframes: Keyframes, area: EditArea, finished: Iterable[Array], window: Window, view: View, layout: Layout
) -> WindowPixels:
    return joined(list(cut_frames(keyframes, area, {window: view}, layout)), finished, window, view)


def _pictures(clip: Clip, planned: Plan) -> Iterator[tuple[Window, int, Array]]:
    """In one reading of the clip. A seek for each window could decode every frame four times."""
    wanted = sorted({frame for window in planned for frame in window.frames})
    pictures, recent = zip(wanted, clip.frames(wanted), strict=True), deque[tuple[int, Array]](maxlen=MOST_GUIDANCE)
    for window in planned:
        for frame in window.frames:
            if frame not in dict(recent):
                recent.append(next(pictures))
            yield window, frame, dict(recent)[frame]


def _cut(
    keyframes: Keyframes, area: EditArea, planned: Plan, layout: Layout, item: tuple[Window, int, Array]
) -> FrameCut:
    window, frame, picture = item
    subject, view = keyframes.subject, planned[window]
    edited, whole_person = area.draw(frame, view), layout.blacked_out == "person"
    return FrameCut(
        source=view.picture(picture),
        pose=draw_pose(subject.points[frame], view),
        edited=edited,
        reach=area.reach(frame, view, edited),
        blacked_out=None if layout.blacked_out == "nothing" else area.blacked_out(frame, view, whole_person),
        face=face_crop(picture, face_outline(subject, frame)) if layout.faces == "crops" else None,
        dressed=view.picture(keyframes.over(frame, picture)) if frame in window.keyframes else None,
        whole=None if frame in window.new else picture,
    )
