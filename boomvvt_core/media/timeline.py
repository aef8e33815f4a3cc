"""When each frame of a file is shown, read from its packets where they tell."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer

from ..errors import UserError
from . import limits

MISSING_TAIL = 0.25  # seconds by which a whole Matroska file may end before its header says
USUAL_RATE = 25  # FFmpeg's, for a stream that states none


@dataclass(frozen=True)
class Timeline:
    stamps: list[int]  # of the frames that a player shows
    entries: list[int]  # the stamps that decoding can start at
    end: int  # of the last frame
    seekable: bool  # a frame can be found by its stamp


def picture_stream(container: InputContainer, name: str) -> av.VideoStream:
    """Not the cover art or the thumbnail, which may come first."""
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise UserError(f"{name} is in a video codec that FFmpeg cannot decode. Export it as H.264 or HEVC.")
            return stream
    raise UserError(f"{name} has no picture. Choose a video file.")


def read_timeline(
    container: InputContainer, stream: av.VideoStream, name: str, reopen: Callable[[], InputContainer]
) -> Timeline:
    if not stream.width:
        raise incomplete(name)
    timeline = _from_packets(container, stream, name)
    try:
        if timeline and not _may_store_fields(stream, reopen, name):
            return timeline
        with reopen() as again:
            return _from_frames(again, name, bool(timeline and timeline.seekable))
    except av.FFmpegError:
        raise incomplete(name) from None


def _from_packets(container: InputContainer, stream: av.VideoStream, name: str) -> Timeline | None:
    """None unless each has a stamp of its own. MPEG streams may leave some out, and joined ones start again."""
    shown = []
    entries = []
    stored = 0
    reached = 0.0
    latest = None
    is_stamped = True
    has_index = container.format.name.startswith(("mov", "matroska"))
    try:
        for packet in container.demux():
            if packet.pts is not None:
                reached = max(reached, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream.index != stream.index:
                continue
            if packet.is_corrupt:
                raise incomplete(name)
            stored += bool(packet.size)
            if not packet.size:
                continue
            if packet.pts is None:
                is_stamped = False
                continue
            if not has_index and packet.dts is not None:
                is_stamped &= latest is None or packet.dts > latest
                latest = packet.dts
            if packet.is_keyframe:
                entries.append(packet.pts)
            # A file cut without re-encoding may start before an entry.
            if entries and packet.pts >= entries[0] and not packet.is_discard:
                shown.append((packet.pts, packet.duration or 0))
    except av.FFmpegError:
        raise incomplete(name) from None
    stamps = sorted({stamp for stamp, _ in shown})
    if (is_stamped and not shown) or stored < len(getattr(stream, "index_entries", ())):
        raise incomplete(name)
    last_gap = stamps[-1] - stamps[-2] if len(stamps) > 1 else 1
    if _ends_early(container, stream, stored, reached + last_gap * float(stream.time_base or 1)):
        raise incomplete(name)
    if not is_stamped:
        return None
    return Timeline(stamps, sorted(entries), stamps[-1] + (max(shown)[1] or last_gap), has_index)


def _may_store_fields(stream: av.VideoStream, reopen: Callable[[], InputContainer], name: str) -> bool:
    """Camcorders' interlaced H.264 has a packet for each field."""
    if stream.codec_context.name != "h264":
        return False
    with reopen() as container:
        first = next(container.decode(picture_stream(container, name)), None)
    return first is not None and first.interlaced_frame


def _from_frames(container: InputContainer, name: str, has_index: bool) -> Timeline:
    """Frames with no stamp are spread between those that have one. Stamps out of order give way to the frame rate."""
    stream = picture_stream(container, name)
    stream.thread_type = "AUTO"
    step = float(1 / (Fraction(stream.guessed_rate or USUAL_RATE) * (stream.time_base or 1)))
    known = {}
    entries: list[int] = []
    count = 0
    for frame in container.decode(stream):
        if frame.pts is not None:
            known[count] = frame.pts
        if frame.key_frame or not entries:
            entries.append(count)
        count += 1
        limits.check_length(name, 0, count)
    if not count:
        raise incomplete(name)
    frames = np.array(list(known) or [0])
    stamps = np.array(list(known.values()) or [0])
    shortest = 1 if len(known) == count else step / 2  # a new start may hide between stamps that are far apart
    if (np.diff(stamps) < shortest * np.diff(frames)).any():
        frames = frames[:1]
        stamps = stamps[:1]
    elif len(frames) > 1:
        step = float(np.median(np.diff(stamps) / np.diff(frames)))
    every = np.arange(count + 1)
    off_rate = np.interp(every, frames, stamps - step * frames)
    *shown, end = np.round(step * every + off_rate).astype(np.int64).tolist()
    return Timeline(shown, [shown[frame] for frame in entries], end, has_index and len(frames) == count)


def _ends_early(container: InputContainer, stream: av.VideoStream, stored: int, reached: float) -> bool:
    """By the header's length. AVI and Matroska keep their index at the end, and PyAV 16 does not show MP4's."""
    if container.format.name.startswith("mov"):
        return stored < stream.frames and reached + MISSING_TAIL < stated_seconds(container)
    if container.format.name == "avi":
        return reached + MISSING_TAIL < stream.frames * (stream.time_base or 0)
    return container.format.name.startswith("matroska") and reached + MISSING_TAIL < stated_seconds(container)


def stated_seconds(container: InputContainer) -> float:
    return (container.duration or 0) / av.time_base


def incomplete(name: str) -> UserError:
    return UserError(f"Cannot read {name}: the file is incomplete, damaged or not a video. Copy or export it again.")
