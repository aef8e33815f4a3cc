"""Cutting one window's pictures out of the clip."""

from collections.abc import Iterable

import numpy as np

from ..geometry import Array, View
from ..pose.drawing import draw_pose
from ..pose.faces import face_crop, face_outline
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea
from ..video.inputs import WindowPixels
from ..video.layout import Layout
from ..video.windows import Window
from .keyframes import Keyframes


def window_pixels(
    keyframes: Keyframes,
    area: EditArea,
    finished: Iterable[Array],
    window: Window,
    view: View,
    layout: Layout,
    progress: Progress = silent,
) -> WindowPixels:
    """`finished` are the whole frames that the window continues from."""
    subject, frames = keyframes.subject, window.frames
    source, faces = [], []
    pictures = counted(keyframes.clip.frames(frames), len(frames), "Cropping the window", progress)
    for picture, frame in zip(pictures, frames, strict=True):
        source.append(view.picture(picture))
        if layout.faces == "crops":
            faces.append(face_crop(picture, face_outline(subject, frame)))
    blacked_out: Array | None = None
    if layout.blacked_out != "nothing":
        blacked_out = np.array([area.blacked_out(f, view, layout.blacked_out == "person") for f in frames])
    guidance = [view.picture(picture) for picture in finished]
    return WindowPixels(
        source=np.array(source),
        pose=np.array([draw_pose(subject.points[frame], view) for frame in frames]),
        guidance=np.array(guidance, np.uint8).reshape(-1, *source[0].shape),
        keyframes={frame - frames.start: view.picture(keyframes.picture(frame)) for frame in window.keyframes},
        blacked_out=blacked_out,
        faces=np.array(faces) if faces else None,
    )
