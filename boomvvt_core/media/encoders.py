"""The two kinds of video that are written: H.264 to play anywhere, and ProRes for an editor."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from ..geometry import Array, Size, size_of
from .colour_space import ColourSpace
from .decoding import graph_for, planes_of
from .planes import YUV422, MasterFormat, Planes

H264_OPTIONS = {"crf": "14", "preset": "veryfast", "x264-params": "cpu-independent=1"}  # the same frames, the same file
# The finest quantiser, in FFmpeg's units. Held to HQ's data rate, grain is 1.6 levels off and takes thrice as long.
PRORES_OPTIONS = {"global_quality": "118", "vendor": "apl0"}


class Encoder(ABC):
    def __init__(self, stream: Any, size: Size, pixels: str, space: ColourSpace, time_base: Fraction) -> None:
        self.stream = stream
        stream.width, stream.height = size
        stream.pix_fmt = pixels
        codec = stream.codec_context
        stream.time_base = codec.time_base = time_base
        codec.colorspace = space.matrix
        codec.color_range = ColorRange.MPEG
        codec.color_primaries = space.primaries
        codec.color_trc = space.transfer
        self.durations: dict[int, int] = {}

    @abstractmethod
    def frame_of(self, picture: Any) -> av.VideoFrame: ...

    def write(self, picture: Any, stamp: int, duration: int) -> None:
        frame = self.frame_of(picture)
        frame.pts = stamp
        frame.time_base = self.stream.codec_context.time_base
        self.durations[stamp] = duration
        self.encode(frame)

    def encode(self, frame: av.VideoFrame | None) -> None:
        """None drains the encoder."""
        for packet in self.stream.encode(frame):
            packet.duration = self.durations.pop(packet.pts or 0)
            self.stream.container.mux(packet)


class H264(Encoder):
    """From RGB, as 4:2:0 and BT.709, which every browser plays. An odd side gains one repeated row or column."""

    def __init__(self, output: OutputContainer, size: Size, rate: Fraction, time_base: Fraction) -> None:
        stream = output.add_stream("libx264", rate=rate, options=H264_OPTIONS)
        stream.thread_type = "FRAME"
        width, height = size
        self.space = ColourSpace()
        super().__init__(stream, (width + width % 2, height + height % 2), "yuv420p", self.space, time_base)

    def frame_of(self, picture: Array) -> av.VideoFrame:
        height, width = picture.shape[:2]
        if height % 2 or width % 2:
            picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        # As faithful as swscale at its most exact, in a third of the time.
        samples = self.space.to_bytes(picture)
        halved = cv2.resize(samples, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        frame = av.VideoFrame(*size_of(samples), "yuv420p")
        for channel, plane in enumerate(planes_of(frame)):
            cv2.extractChannel(halved if channel else samples, channel, plane)
        return frame


class ProRes(Encoder):
    """From planes, as 422 HQ or 4444."""

    def __init__(self, output: OutputContainer, form: MasterFormat, rate: Fraction, time_base: Fraction) -> None:
        options = PRORES_OPTIONS | {"profile": "hq" if form.pixels == YUV422 else "4444"}
        stream: Any = output.add_stream("prores_ks", rate=rate, options=options)
        stream.thread_type = "SLICE"
        stream.codec_context.sample_aspect_ratio = form.pixel_aspect
        super().__init__(stream, form.size, form.pixels, form.space, time_base)
        self.form = form
        self.tagger: av.filter.Graph | None = None

    def frame_of(self, picture: Planes) -> av.VideoFrame:
        """Each frame's header states its colour space too, which PyAV 16 can set only through a filter."""
        frame = self.form.frame(picture)
        space = self.form.space
        tags = f"range=tv:colorspace={space.matrix}:color_primaries={space.primaries}:color_trc={space.transfer}"
        self.tagger = self.tagger or graph_for(frame, [("setparams", tags)])
        self.tagger.vpush(frame)
        return self.tagger.vpull()
