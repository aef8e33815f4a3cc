"""Reading a clip as upright sRGB frames, a few at a time."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from ..errors import Refusal
from ..geometry import Array, Size, size_of
from . import hdr

Source = str | io.BytesIO
UNTAGGED = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
# swscale's fast path darkens by a level or two on every conversion.
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
SEEK_BEYOND = 60  # frames; a nearer one is reached sooner by decoding up to it


@dataclass(frozen=True, eq=False)
class Clip:
    source: Source
    size: Size
    stamps: tuple[int, ...]  # when each frame is shown, in `time_base` units
    end: int
    time_base: Fraction
    pixel_aspect: Fraction
    untagged_as: Colorspace
    seekable: bool
    trimmed: int  # frames of the file before the first of the clip

    def __len__(self) -> int:
        return len(self.stamps)

    @property
    def name(self) -> str:
        return _name(self.source)

    @property
    def rate(self) -> Fraction:
        return (len(self) / ((self.end - self.stamps[0]) * self.time_base)).limit_denominator(1001)

    def open(self) -> InputContainer:
        return _open(self.source)

    def frame(self, index: int) -> Array:
        (picture,) = self.frames([index])
        return picture

    def frames(self, indices: Iterable[int] | None = None) -> Iterator[Array]:
        """The frames at `indices`, which ascend; all of them by default."""
        converter, wanted = VideoReformatter(), range(len(self)) if indices is None else indices
        with self.open() as container:
            container.streams.video[0].thread_type = "AUTO"
            try:
                for frame in (self._by_stamp if self.seekable else self._by_count)(container, wanted):
                    if frame is None:
                        raise _incomplete(self.name)
                    yield self._upright_rgb(frame, converter)
            except av.FFmpegError:
                raise _incomplete(self.name) from None

    def _by_stamp(self, container: InputContainer, indices: Iterable[int]) -> Iterator[av.VideoFrame | None]:
        stream = container.streams.video[0]
        decoded, position = container.decode(stream), -self.trimmed
        for index in indices:
            stamp = self.stamps[index]
            if index - position > SEEK_BEYOND:
                # A second early, because frames that lead an open GOP need the GOP before.
                container.seek(max(stamp - round(1 / self.time_base), 0), stream=stream)
                decoded = container.decode(stream)
            frame = next((f for f in decoded if f.pts is not None and f.pts >= stamp), None)
            position = index
            yield frame if frame is not None and frame.pts == stamp else None

    def _by_count(self, container: InputContainer, indices: Iterable[int]) -> Iterator[av.VideoFrame | None]:
        """For containers such as AVI, whose stamps are in the order of decoding and not of showing."""
        decoded, following = container.decode(video=0), -self.trimmed
        for index in indices:
            yield next(islice(decoded, index - following, None), None)
            following = index + 1

    def _upright_rgb(self, frame: av.VideoFrame, converter: VideoReformatter) -> Array:
        is_hdr = frame.color_trc in hdr.TRANSFERS
        rgb = converter.reformat(
            frame,
            format="gbrp16le" if is_hdr else "rgb24",
            src_colorspace=self.untagged_as if frame.colorspace == UNTAGGED else None,
            interpolation=EXACT,
        ).to_ndarray()
        picture = hdr.to_sdr(rgb, frame.color_trc) if is_hdr else rgb
        return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))


def open_clip(source: Source, start: float = 0, duration: float = 0, untagged_as: Colorspace | None = None) -> Clip:
    """Index a clip, or `duration` seconds of it from `start`. Only the first frame is decoded."""
    name = _name(source)
    with _open(source) as container:
        if not container.streams.video:
            raise Refusal(f"{name} has no picture. Choose a video file.")
        stream = container.streams.video[0]
        time_base = Fraction(stream.time_base or 1)
        stamps, end = _timeline(container, name)
        first = int(start / time_base) if start else stamps[0]
        stop = int((start + duration) / time_base) if duration else end
        kept = tuple(stamp for stamp in stamps if first <= stamp < stop)
        if not kept:
            raise Refusal(f"The trim leaves no frame of {name}. Choose an earlier start or a longer duration.")
        # Players take an untagged picture for BT.709 if it is HD, and for BT.601 if not.
        guess = Colorspace.ITU709 if min(stream.width, stream.height) >= 720 else Colorspace.ITU601
        clip = Clip(
            source,
            (stream.width, stream.height),
            kept,
            next((stamp for stamp in stamps if stamp >= stop), end),
            time_base,
            Fraction(stream.sample_aspect_ratio or 1),
            untagged_as or guess,
            trimmed=stamps.index(kept[0]),
            seekable=container.format.name.startswith(("mov", "matroska")),
        )
    upright = size_of(clip.frame(0))
    return clip if upright == clip.size else replace(clip, size=upright, pixel_aspect=1 / clip.pixel_aspect)


def _timeline(container: InputContainer, name: str) -> tuple[list[int], int]:
    """The stamps of the frames that a player shows, and the time when the last one ends."""
    stream = container.streams.video[0]
    shown, stored, decodable_from = [], 0, None
    try:
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise _incomplete(name)
            stored += bool(packet.size)
            if not packet.size or packet.pts is None:
                continue
            if decodable_from is None and packet.is_keyframe:  # a file cut without re-encoding may start before one
                decodable_from = packet.pts
            if decodable_from is not None and packet.pts >= decodable_from and not packet.is_discard:
                shown.append((packet.pts, packet.duration or 0))
    except av.FFmpegError:
        raise _incomplete(name) from None
    if not shown or stored < len(stream.index_entries):
        raise _incomplete(name)
    stamps = sorted({stamp for stamp, _ in shown})
    last_duration = max(shown)[1] or (stamps[-1] - stamps[-2] if len(stamps) > 1 else 1)
    return stamps, stamps[-1] + last_duration


def _open(source: Source) -> InputContainer:
    try:
        if isinstance(source, io.BytesIO):
            return av.open(io.BytesIO(source.getvalue()), "r")
        # An absolute path is never taken for a URL or one of FFmpeg's protocols.
        return av.open(str(Path(source).absolute()), "r", metadata_errors="replace")
    except OSError as error:
        raise Refusal(f"Cannot open {source}: {error.strerror}. Check the path.") from None
    except av.FFmpegError:
        raise _incomplete(_name(source)) from None


def _name(source: Source) -> str:
    return Path(source).name if isinstance(source, str) else "the clip"


def _incomplete(name: str) -> Refusal:
    return Refusal(f"Cannot read {name}: the file is incomplete, damaged or not a video. Copy or export it again.")
