"""Reading a clip as upright sRGB frames, a few at a time."""

import io
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from ..errors import UserError
from ..geometry import Array, Box, Size, View, brightest, size_of
from . import hdr, limits
from .timeline import incomplete, picture_stream, read_timeline, stated_seconds

Source = str | io.BytesIO
UNTAGGED = 2  # FFmpeg's AVCOL_SPC_UNSPECIFIED
# swscale's fast path darkens by a level or two on every conversion.
ACCURATE = 0x40000 | 0x2000  # SWS_ACCURATE_RND and SWS_FULL_CHR_H_INT, which PyAV 16 has no names for
EXACT = int(Interpolation.BILINEAR) | ACCURATE


@dataclass(frozen=True, eq=False)
class Clip:
    source: Source
    size: Size
    stamps: tuple[int, ...]  # when each frame is shown, in `time_base` units
    entries: tuple[int, ...]  # the stamps that decoding can start at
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

    @property
    def identity(self) -> tuple[Path | bytes, int, int]:
        """The file, and the part of it."""
        return Path(self.source) if isinstance(self.source, str) else self.source.getvalue(), self.trimmed, len(self)

    def seconds(self, index: int) -> float:
        """When that frame is shown. One past the last is the clip's end."""
        return float(((self.stamps[index] if index < len(self) else self.end) - self.stamps[0]) * self.time_base)

    def open(self) -> InputContainer:
        return _open(self.source)

    def frame(self, index: int) -> Array:
        (picture,) = self.frames([index])
        return picture

    def frames(self, indices: Iterable[int] | None = None) -> Iterator[Array]:
        """The frames at `indices`, which ascend; all of them by default."""
        return self._read(indices, EXACT)

    def rough_frames(self) -> Iterator[Array]:
        """Far quicker, and a level or two off: for finding people, not for showing."""
        return self._read(None, Interpolation.BILINEAR)

    def small_frames(self, longest: int) -> Iterator[Array]:
        return self._read(None, int(Interpolation.AREA) | ACCURATE, longest)

    def masks(self, indices: Iterable[int] | None = None) -> Iterator[Array]:
        """Where each of those frames is white."""
        return (brightest(frame) > 127 for frame in self.frames(indices))

    def _read(self, indices: Iterable[int] | None, flags: int, longest: int = limits.LONGEST_SIDE) -> Iterator[Array]:
        converter = VideoReformatter()
        wanted = range(len(self)) if indices is None else indices
        with self.open() as container:
            stream = picture_stream(container, self.name)
            stream.thread_type = "AUTO"
            size = View.capped(Box.whole((stream.width, stream.height)), longest).size
            try:
                for frame in (self._by_stamp if self.seekable else self._by_count)(container, wanted):
                    if frame is None:
                        raise incomplete(self.name)
                    yield self._upright_rgb(frame, size, flags, converter, stream.codec_context.color_trc)
            except av.FFmpegError:
                raise incomplete(self.name) from None

    def _by_stamp(self, container: InputContainer, indices: Iterable[int]) -> Iterator[av.VideoFrame | None]:
        stream = picture_stream(container, self.name)
        decoded = container.decode(stream)
        position = self.entries[0]
        for index in indices:
            stamp = self.stamps[index]
            # A second early, because frames that lead an open GOP need the GOP before.
            early = stamp - round(1 / self.time_base)
            if bisect(self.entries, early) > bisect(self.entries, position):  # or a seek would only go backwards
                container.seek(max(early, 0), stream=stream)
                decoded = container.decode(stream)
            frame = next((f for f in decoded if f.pts is not None and f.pts >= stamp), None)
            position = stamp
            yield frame if frame is not None and frame.pts == stamp else None

    def _by_count(self, container: InputContainer, indices: Iterable[int]) -> Iterator[av.VideoFrame | None]:
        """For containers such as AVI, whose stamps are in the order of decoding and not of showing."""
        decoded = container.decode(picture_stream(container, self.name))
        following = -self.trimmed
        for index in indices:
            yield next(islice(decoded, index - following, None), None)
            following = index + 1

    def _upright_rgb(
        self, frame: av.VideoFrame, size: Size, flags: int, converter: VideoReformatter, transfer: int
    ) -> Array:
        is_hdr = transfer in hdr.TRANSFERS
        converted = converter.reformat(
            frame,
            *size,  # a browser's or a call's recording changes size as it goes
            format="gbrp16le" if is_hdr else "rgb24",
            src_colorspace=self.untagged_as if frame.colorspace == UNTAGGED else None,
            src_color_range=frame.color_range,
            # RGB has no matrix. But PyAV 16 applies the source's only when it is asked for another.
            dst_colorspace=Colorspace.FCC,
            interpolation=flags,
        )
        rgb = converted.to_ndarray()
        picture = _upright(hdr.to_sdr(rgb, transfer) if is_hdr else rgb, frame)
        # Rows may be padded. A frame that needed no converting is the decoder's own, and callers draw on theirs.
        return picture if picture is rgb and converted is not frame else picture.copy()


def _upright(picture: Array, frame: av.VideoFrame) -> Array:
    """By the display matrix, since `frame.rotation` misreads a front camera's mirror as half a turn."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return picture
    (x_from_x, y_from_x, _), (x_from_y, y_from_y, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)
    if abs(y_from_x) > abs(x_from_x):
        picture = picture.swapaxes(0, 1)
        x_from_x = x_from_y
        y_from_y = y_from_x
    return picture[:: -1 if y_from_y < 0 else 1, :: -1 if x_from_x < 0 else 1]


def open_clip(source: Source, start: float = 0, duration: float = 0, untagged_as: Colorspace | None = None) -> Clip:
    """Index a clip, or `duration` seconds of it from `start`. Only the first frame is decoded."""
    name = _name(source)
    with _open(source) as container:
        stream = picture_stream(container, name)
        limits.check_size(name, (stream.width, stream.height))
        if not duration and not container.start_time:  # from the header, before a huge file is read through
            limits.check_length(name, stated_seconds(container) - start)
        time_base = Fraction(stream.time_base or 1)
        stamps, entries, end = read_timeline(container, stream, name)
        first = int(start / time_base) if start else stamps[0]
        stop = int((start + duration) / time_base) if duration else end
        shown = tuple(stamp for stamp in stamps if first <= stamp < stop)
        if not shown:
            raise UserError(f"The trim leaves no frame of {name}. Choose an earlier start or a longer duration.")
        # Players take an untagged picture for BT.709 if it is HD, and for BT.601 if not.
        guess = Colorspace.ITU709 if min(stream.width, stream.height) >= 720 else Colorspace.ITU601
        clip = Clip(
            source,
            (stream.width, stream.height),
            shown,
            tuple(entries),
            next((stamp for stamp in stamps if stamp >= stop), end),
            time_base,
            Fraction(stream.sample_aspect_ratio or 1),
            untagged_as or guess,
            trimmed=stamps.index(shown[0]),
            seekable=container.format.name.startswith(("mov", "matroska")),
        )
    limits.check_length(name, float((clip.end - shown[0]) * time_base), len(clip))
    upright = size_of(clip.frame(0))
    return clip if upright == clip.size else replace(clip, size=upright, pixel_aspect=1 / clip.pixel_aspect)


def _open(source: Source) -> InputContainer:
    try:
        if isinstance(source, io.BytesIO):
            return av.open(io.BytesIO(source.getvalue()), "r")
        # An absolute path is never taken for a URL or one of FFmpeg's protocols.
        return av.open(str(Path(source).absolute()), "r", metadata_errors="replace")
    except OSError as error:
        raise UserError(f"Cannot open {source}: {error.strerror}. Check the path.") from None
    except av.FFmpegError:
        raise incomplete(_name(source)) from None


def _name(source: Source) -> str:
    return Path(source).name if isinstance(source, str) else "the clip"
