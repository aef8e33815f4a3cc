"""Writing frames as an MP4 with another clip's timing and sound."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryFile

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from ..errors import UserError
from ..geometry import Array, Size, size_of
from .atomic import atomic, remove_abandoned
from .clip import Clip
from .marks import video_tags
from .rgb import EXACT
from .sound import carry_sound

BT709 = 1  # ITU-T H.273's number for its primaries and for its transfer
QUALITY = {"crf": "14", "preset": "veryfast", "x264-params": "cpu-independent=1"}  # the same frames, the same file


class Writer:
    """H.264, 4:2:0 and BT.709, which every browser plays. An odd side gains one repeated row or column."""

    def __init__(self, output: OutputContainer, size: Size, rate: Fraction, time_base: Fraction) -> None:
        self.output = output
        self.stream = output.add_stream("libx264", rate=rate, options=QUALITY)
        self.stream.width, self.stream.height = (side + side % 2 for side in size)
        self.stream.pix_fmt = "yuv420p"
        self.stream.thread_type = "FRAME"
        codec = self.stream.codec_context
        self.stream.time_base = codec.time_base = time_base
        codec.colorspace = Colorspace.ITU709
        codec.color_range = ColorRange.MPEG
        codec.color_primaries = BT709
        codec.color_trc = BT709
        self.converter = VideoReformatter()
        self.durations: dict[int, int] = {}

    def write(self, picture: Array, stamp: int, duration: int) -> None:
        height, width = picture.shape[:2]
        if height % 2 or width % 2:
            picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        frame = self.converter.reformat(
            av.VideoFrame.from_numpy_buffer(picture, format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=EXACT,
        )
        frame.pts = stamp
        frame.time_base = self.stream.codec_context.time_base
        self.durations[stamp] = duration
        self.encode(frame)

    def encode(self, frame: av.VideoFrame | None) -> None:
        """None drains the encoder."""
        for packet in self.stream.encode(frame):
            packet.duration = self.durations.pop(packet.pts or 0)
            self.output.mux(packet)


@contextmanager
def _mp4(path: Path) -> Iterator[OutputContainer]:
    remove_abandoned(path)
    with atomic(path) as partial, av.open(partial.absolute(), "w", "mp4", {"movflags": "+faststart"}) as output:
        yield output


def write_like(source: Clip, frames: Iterator[Array], path: Path, with_sound: bool = True, comment: str = "") -> None:
    """Frame i of `frames` is shown exactly when frame i of `source` was."""
    origin = source.stamps[0]
    first = next(frames)
    frames = chain([first], frames)
    with source.open() as original, _mp4(path) as output:
        output.metadata.update(video_tags(comment))
        writer = Writer(output, size_of(first), source.rate, source.time_base)
        span = origin * source.time_base, source.end * source.time_base
        sound = carry_sound(original, output, *span) if with_sound else iter(())
        heard = 0.0
        for picture, (stamp, following) in zip(frames, pairwise((*source.stamps, source.end)), strict=True):
            writer.write(picture, stamp - origin, following - stamp)
            while heard < (following - origin) * source.time_base and (packet := next(sound, None)) is not None:
                heard = float((packet.pts or 0) * packet.time_base)
                output.mux(packet)
        writer.encode(None)
        output.mux(list(sound))


def check_writable(source: Clip) -> None:
    """Write one frame and all the sound, so that a job cannot fail at this after its sampling."""
    span = source.stamps[0] * source.time_base, source.end * source.time_base
    try:
        with source.open() as original, TemporaryFile() as file, av.open(file, "w", "mp4") as output:
            writer = Writer(output, source.size, source.rate, source.time_base)
            sound = carry_sound(original, output, *span)
            writer.write(np.zeros((*source.size[::-1], 3), np.uint8), 0, 1)
            writer.encode(None)
            for packet in sound:
                output.mux(packet)
    except (av.FFmpegError, ValueError) as error:
        raise UserError(
            f"No MP4 can be written with the timing and sound of {source.name} ({error}). "
            "Export it again with AAC sound, or with none."
        ) from None


def write_frames(frames: list[Array], rate: int, path: Path, marked: bool = False) -> None:
    """A silent clip at a steady rate. Only a `marked` one may be replaced by a later job."""
    with _mp4(path) as output:
        if marked:
            output.metadata.update(video_tags(""))
        writer = Writer(output, size_of(frames[0]), Fraction(rate), Fraction(1, rate))
        for stamp, picture in enumerate(frames):
            writer.write(picture, stamp, 1)
        writer.encode(None)
