"""An animated WebP, which FFmpeg cannot decode, as a lossless video in memory."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageSequence

from . import limits
from .photo import in_srgb
from .timeline import incomplete

MILLISECOND = Fraction(1, 1000)
UNTIMED = 100  # milliseconds for which browsers show a frame that states no time


def as_video(source: str | io.BytesIO, name: str) -> io.BytesIO:
    video = io.BytesIO()
    try:
        with Image.open(Path(source) if isinstance(source, str) else source) as animation:
            limits.check_size(name, animation.size)
            _transcode(animation, video)
    except (OSError, EOFError, Image.DecompressionBombError):
        raise incomplete(name) from None
    return video


def _transcode(animation: Image.Image, video: io.BytesIO) -> None:
    with av.open(video, "w", "mov") as output:
        stream = output.add_stream("png", options={"compression_level": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = animation.size
        stream.pix_fmt = "rgba"
        stream.thread_count = 1  # so that each frame's packet comes at once
        stream.time_base = stream.codec_context.time_base = MILLISECOND
        stamp = 0
        for picture in ImageSequence.Iterator(animation):
            rgba = np.array(picture.convert("RGBA"))
            rgba[..., :3] = np.asarray(in_srgb(picture))
            frame = av.VideoFrame.from_ndarray(rgba, "rgba")
            frame.pts = stamp
            (packet,) = stream.encode(frame)
            packet.duration = picture.info.get("duration") or UNTIMED
            stamp += packet.duration
            output.mux(packet)
