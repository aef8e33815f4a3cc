"""The two kinds of video that are written: H.264 to play anywhere, and ProRes for an editor."""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange

from ..geometry import Size
from . import yuv420
from .colour_space import ColourSpace
from .decoding import frame_with, graph_for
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
    """As 4:2:0 and BT.709, which every browser plays."""

    def __init__(self, output: OutputContainer, size: Size, rate: Fraction, time_base: Fraction) -> None:
        stream = output.add_stream("libx264", rate=rate, options=H264_OPTIONS)
        stream.thread_type = "FRAME"
        width, height = size
        super().__init__(stream, (width + width % 2, height + height % 2), yuv420.PIXELS, yuv420.SPACE, time_base)

    def frame_of(self, picture: yuv420.Picture) -> av.VideoFrame:
        return yuv420.as_frame(picture)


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
        frame = frame_with(picture, self.form.pixels)
        space = self.form.space
        tags = f"range=tv:colorspace={space.matrix}:color_primaries={space.primaries}:color_trc={space.transfer}"
        self.tagger = self.tagger or graph_for(frame, [("setparams", tags)])
        self.tagger.vpush(frame)
        return self.tagger.vpull()
