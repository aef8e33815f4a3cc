"""Reading a clip as upright sRGB frames, a few at a time."""

import io
from bisect import bisect, bisect_left
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import Colorspace

from ..errors import UserError
from ..geometry import Array, Box, Size, View, brightest, same_shape, size_of
from . import limits, webp
from .decoding import decode
from .rgb import EXACT, RgbConverter
from .timeline import incomplete, picture_stream, read_timeline, stated_seconds

Source = str | io.BytesIO
NEARLY_SQUARE = 0.01  # a scaler's rounding leaves such pixels, and resizing by that little would only blur


@dataclass(frozen=True, eq=False)
class Clip:
    source: Source
    size: Size  # upright, in square pixels
    stored_size: Size  # upright, in the file's own pixels
    stamps: tuple[int, ...]  # when each frame is shown, in `time_base` units
    entries: tuple[int, ...]  # the stamps that decoding can start at
    end: int
    time_base: Fraction
    untagged_as: Colorspace
    seekable: bool
    trimmed: int  # frames of the file before the first of the clip
    primaries: int  # by ITU-T H.273's numbers
    transfer: int
    whole: "Clip | None" = None  # that this is a part of
    is_turned: bool = False  # the file has the sides swapped
    transcoded: io.BytesIO | None = None  # read in place of a source that FFmpeg cannot decode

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

    @property
    def untrimmed(self) -> "Clip":
        return self.whole or self

    @property
    def span(self) -> range:
        """Its frames, as the untrimmed clip counts them."""
        return range(self.trimmed, self.trimmed + len(self))

    def part(self, frames: range) -> "Clip":
        if len(frames) == len(self):
            return self
        return replace(
            self,
            stamps=self.stamps[frames.start : frames.stop],
            end=self.stamps[frames.stop] if frames.stop < len(self) else self.end,
            trimmed=self.trimmed + frames.start,
            whole=self.untrimmed,
        )

    def open(self) -> InputContainer:
        return _open(self.transcoded or self.source)

    def has_shape_of(self, size: Size) -> bool:
        """Most tools ignore the shape of a file's pixels, so what they make from it is as squeezed as it is stored."""
        return same_shape(size, self.size) or same_shape(size, self.stored_size)

    def frame(self, index: int) -> Array:
        (picture,) = self.frames([index])
        return picture

    def frames(self, indices: Iterable[int] | None = None) -> Iterator[Array]:
        """The frames at `indices`, which ascend; all of them by default. Transparency is on white."""
        return map(self.converter().on_white, self.decoded(indices))

    def masks(self, indices: Iterable[int] | None = None) -> Iterator[Array]:
        """Where each of those frames is white, and not transparent."""
        converter = self.converter()
        for frame in self.decoded(indices):
            levels = brightest(converter.picture(frame))
            opacity = converter.opacity(frame)
            yield (levels if opacity is None else levels * opacity) > 127

    def converter(self, flags: int = EXACT, longest: int = limits.LONGEST_SIDE) -> RgbConverter:
        """For one stream of its `decoded` frames."""
        width, height = View.capped(Box.whole(self.size), longest).size
        size = (height, width) if self.is_turned else (width, height)
        return RgbConverter(size, flags, self.untagged_as, self.primaries, self.transfer)

    def decoded(self, indices: Iterable[int] | None = None) -> Iterator[av.VideoFrame]:
        """In the file's own format, size and orientation."""
        wanted = range(len(self)) if indices is None else indices
        with self.open() as container:
            picture_stream(container, self.name).thread_type = "AUTO"
            try:
                for frame in (self._by_stamp if self.seekable else self._by_count)(container, wanted):
                    if frame is None:
                        raise incomplete(self.name)
                    yield frame
            except av.FFmpegError:
                raise incomplete(self.name) from None

    def _by_stamp(self, container: InputContainer, indices: Iterable[int]) -> Iterator[av.VideoFrame | None]:
        stream = picture_stream(container, self.name)
        stamps = [self.stamps[index] for index in indices]
        unwanted = set(self.untrimmed.stamps).difference(stamps)
        decoded = decode(container, stream, unwanted)
        position = self.entries[0]
        for stamp in stamps:
            # A second early, because frames that lead an open GOP need the GOP before.
            early = stamp - round(1 / self.time_base)
            if bisect(self.entries, early) > bisect(self.entries, position):  # or a seek would only go backwards
                container.seek(max(early, 0), stream=stream)
                decoded = decode(container, stream, unwanted)
            frame = next((f for f in decoded if f.pts is not None and f.pts >= stamp), None)
            position = stamp
            yield frame if frame is not None and frame.pts == stamp else None

    def _by_count(self, container: InputContainer, indices: Iterable[int]) -> Iterator[av.VideoFrame | None]:
        """For containers such as AVI, whose stamps are in the order of decoding and not of showing."""
        decoded = decode(container, picture_stream(container, self.name))
        following = -self.trimmed
        for index in indices:
            yield next(islice(decoded, index - following, None), None)
            following = index + 1


def open_clip(source: Source, start: float = 0, duration: float = 0, untagged_as: Colorspace | None = None) -> Clip:
    """Index a clip, or `duration` seconds of it from `start`. Most need only their first frame decoded."""
    whole = index_clip(source, untagged_as, used_from=None if duration else start)
    first = bisect_left(whole.stamps, int(start / whole.time_base)) if start else 0
    stop = bisect_left(whole.stamps, int((start + duration) / whole.time_base)) if duration else len(whole)
    if first >= stop:
        raise UserError(f"The trim leaves no frame of {whole.name}. Choose an earlier start or a longer duration.")
    return within_limits(whole.part(range(first, stop)))


def within_limits(clip: Clip) -> Clip:
    limits.check_length(clip.name, clip.seconds(len(clip)), len(clip))
    return clip


def index_clip(source: Source, untagged_as: Colorspace | None = None, used_from: float | None = None) -> Clip:
    """The whole file. If all is used from some second on, too long a file is refused before it is read through."""
    name = _name(source)
    transcoded = None
    with ExitStack() as opened:
        container = opened.enter_context(_open(source))
        if container.format.name == "webp_pipe":
            transcoded = webp.as_video(source, name)
            container = opened.enter_context(_open(transcoded))
        stream = picture_stream(container, name)
        codec = stream.codec_context
        stored_size = stream.width, stream.height
        limits.check_size(name, stored_size)
        if used_from is not None and not container.start_time:
            limits.check_length(name, stated_seconds(container) - used_from)
        timeline = read_timeline(container, stream, name, partial(_open, transcoded or source))
        # Players take an untagged picture for BT.709 if it is HD, and for BT.601 if not.
        guess = Colorspace.ITU709 if min(stored_size) >= 720 else Colorspace.ITU601
        clip = Clip(
            source=source,
            size=_in_square_pixels(stored_size, Fraction(stream.sample_aspect_ratio or 1)),
            stored_size=stored_size,
            stamps=tuple(timeline.stamps),
            entries=tuple(timeline.entries),
            end=timeline.end,
            time_base=Fraction(stream.time_base or 1),
            untagged_as=untagged_as or guess,
            seekable=timeline.seekable,
            trimmed=0,
            primaries=codec.color_primaries,
            transfer=codec.color_trc,
            transcoded=transcoded,
        )
    upright = size_of(clip.frame(0))
    if upright == clip.size:
        return clip
    return replace(clip, size=upright, stored_size=stored_size[::-1], is_turned=True)


def _in_square_pixels(size: Size, pixel_aspect: Fraction) -> Size:
    """The squeezed side is stretched, so that no detail is lost."""
    width, height = size
    if pixel_aspect > 1 + NEARLY_SQUARE:
        width = 2 * round(width * pixel_aspect / 2)
    elif pixel_aspect < 1 - NEARLY_SQUARE:
        height = 2 * round(height / pixel_aspect / 2)
    return View.capped(Box.whole((width, height)), limits.LONGEST_SIDE).size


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
