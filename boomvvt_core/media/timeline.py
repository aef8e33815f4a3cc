"""When each frame of a file is shown, read from its packets without decoding them."""

import av
from av.container import InputContainer

from ..errors import UserError

MISSING_TAIL = 0.25  # seconds by which a whole Matroska file may end before its header says


def picture_stream(container: InputContainer, name: str) -> av.VideoStream:
    """Not the cover art or the thumbnail, which may come first."""
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise UserError(f"{name} is in a video codec that FFmpeg cannot decode. Export it as H.264 or HEVC.")
            return stream
    raise UserError(f"{name} has no picture. Choose a video file.")


def read_timeline(container: InputContainer, stream: av.VideoStream, name: str) -> tuple[list[int], list[int], int]:
    """The stamps of the frames that a player shows, those that decoding can start at, and when the last one ends."""
    shown = []
    entries = []
    stored = 0
    reached = 0.0
    try:
        for packet in container.demux():
            if packet.pts is not None:
                reached = max(reached, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream.index != stream.index:
                continue
            if packet.is_corrupt:
                raise incomplete(name)
            stored += bool(packet.size)
            if not packet.size or packet.pts is None:
                continue
            if packet.is_keyframe:
                entries.append(packet.pts)
            # A file cut without re-encoding may start before an entry.
            if entries and packet.pts >= entries[0] and not packet.is_discard:
                shown.append((packet.pts, packet.duration or 0))
    except av.FFmpegError:
        raise incomplete(name) from None
    stamps = sorted({stamp for stamp, _ in shown})
    if not shown or stored < len(getattr(stream, "index_entries", ())):
        raise incomplete(name)
    last_gap = stamps[-1] - stamps[-2] if len(stamps) > 1 else 1
    if _ends_early(container, stream, stored, reached + last_gap * float(stream.time_base or 1)):
        raise incomplete(name)
    return stamps, sorted(entries), stamps[-1] + (max(shown)[1] or last_gap)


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
