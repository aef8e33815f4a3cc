"""Frames as an MP4 holds them: 8-bit BT.709 in 4:2:0. A source that is stored so takes no trip through RGB."""

from collections.abc import Iterator

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from ..geometry import Array, Box, Size, size_of
from . import gamut, hdr
from .clip import Clip
from .colour_space import BT709, ColourSpace
from .decoding import frame_with, planes_of
from .overlay import Overlay
from .rgb import UNTAGGED, upright

PIXELS = "yuv420p"
SPACE = ColourSpace()
Picture = Array | av.VideoFrame  # RGB, or already in this form


def read(clip: Clip) -> Iterator[Picture]:
    """Each is the caller's own to paste on."""
    converter = clip.converter()
    for frame in clip.decoded():
        if _is_stored_so(frame, clip) and (frame.width, frame.height) == converter.size:
            # A copy, since the decoder goes on referring to its own.
            yield frame_with([upright(plane, frame) for plane in planes_of(frame)], PIXELS)
        else:
            yield converter.on_white(frame)


def as_frame(picture: Picture) -> av.VideoFrame:
    """An odd side gains one repeated row or column."""
    if isinstance(picture, av.VideoFrame):
        return picture
    samples = SPACE.to_bytes(_evened(picture))  # as faithful as swscale at its most exact, in a third of the time
    frame = av.VideoFrame(*size_of(samples), PIXELS)
    _store(samples, planes_of(frame))
    return frame


def paste(overlay: Overlay, frame: av.VideoFrame, size: Size) -> None:
    """In place, on a frame of a clip of that `size`. Where the matte is zero, a sample stays the source's."""
    first, last = overlay.box.corners
    overlay = overlay.within(Box.around(np.array([first - first % 2, np.minimum(last + last % 2, size)])))
    pixels, matte = map(_evened, (overlay.pixels, overlay.matte))
    box = Box(overlay.box.x, overlay.box.y, *size_of(matte))
    halved = Box(box.x // 2, box.y // 2, box.w // 2, box.h // 2)
    luma, *chroma = planes = [plane[(halved if index else box).slices] for index, plane in enumerate(planes_of(frame))]
    under = cv2.merge([luma, *(cv2.resize(each, box.size, interpolation=cv2.INTER_NEAREST) for each in chroma)])
    _store(cv2.blendLinear(under, SPACE.to_bytes(pixels), 1 - matte, matte), planes)


def _is_stored_so(frame: av.VideoFrame, clip: Clip) -> bool:
    matrix = clip.untagged_as if frame.colorspace == UNTAGGED else frame.colorspace
    return (
        (frame.format.name, matrix) == (PIXELS, BT709)
        and frame.color_range != ColorRange.JPEG
        and clip.transfer not in hdr.TRANSFERS
        and clip.primaries not in gamut.WIDE
        and frame.width % 2 == frame.height % 2 == 0
    )


def _store(samples: Array, planes: list[Array]) -> None:
    halved = cv2.resize(samples, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    for channel, plane in enumerate(planes):
        cv2.extractChannel(halved if channel else samples, channel, plane)


def _evened(picture: Array) -> Array:
    width, height = size_of(picture)
    if width % 2 or height % 2:
        return cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return picture
