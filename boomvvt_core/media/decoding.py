"""A stream's frames, whole and with their alpha."""

from collections import deque
from collections.abc import Iterable, Iterator, Set
from fractions import Fraction
from itertools import groupby

import av
import numpy as np
from av.container import InputContainer

from ..geometry import Array, size_of

WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop WebM's alpha


def decode(
    container: InputContainer, stream: av.VideoStream, unwanted: Set[int] = frozenset()
) -> Iterator[av.VideoFrame]:
    """From where the container is. An interlaced frame gives one whole frame, at its first field's moment.

    Frames whose stamps are `unwanted` may be left out.
    """
    for (is_interlaced, *_), frames in groupby(_stored(container, stream, unwanted), form_of):
        if is_interlaced:
            yield from _deinterlaced(frames)
        else:
            yield from frames


def _stored(container: InputContainer, stream: av.VideoStream, unwanted: Set[int]) -> Iterator[av.VideoFrame]:
    decoder = _decoder_of(stream)
    may_skip = False
    for packet in container.demux(stream):
        decoder.skip_frame = "NONREF" if may_skip and packet.pts in unwanted else "DEFAULT"
        for frame in decoder.decode(packet):
            # HEVC's higher layers may refer to a "non-reference" frame, and deinterlacing needs a frame's neighbours.
            may_skip = decoder.name == "h264" and not frame.interlaced_frame
            yield frame


def _decoder_of(stream: av.VideoStream) -> av.VideoCodecContext:
    own = stream.codec_context
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    if tags.get("alpha_mode") != "1" or own.name not in WITH_ALPHA:
        return own
    decoder = av.CodecContext.create(WITH_ALPHA[own.name], "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.colorspace = own.colorspace
    decoder.color_range = own.color_range
    return decoder


def planes_of(frame: av.VideoFrame) -> list[Array]:
    """Views of a planar frame, whose rows may be padded."""
    word = np.uint8 if frame.format.components[0].bits <= 8 else np.uint16
    return [
        np.frombuffer(plane, word).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
        for plane in frame.planes
    ]


def frame_with(planes: list[Array], pixels: str) -> av.VideoFrame:
    frame = av.VideoFrame(*size_of(planes[0]), pixels)
    for target, plane in zip(planes_of(frame), planes, strict=True):
        target[:] = plane
    return frame


def form_of(frame: av.VideoFrame) -> tuple[bool, int, int, str]:
    return frame.interlaced_frame, frame.width, frame.height, frame.format.name


def _deinterlaced(frames: Iterable[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    graph = None
    stamps: deque[int | None] = deque()  # the filter counts time in fields
    for frame in frames:
        graph = graph or graph_for(frame, [("bwdif", "mode=send_frame")])
        stamps.append(frame.pts)
        graph.vpush(frame)
        yield from _ready(graph, stamps)
    if graph:
        graph.vpush(None)
        yield from _ready(graph, stamps)


def graph_for(frame: av.VideoFrame, filters: Iterable[tuple[str, str]]) -> av.filter.Graph:
    """A chain of FFmpeg's filters, each with its arguments, for frames like that one."""
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base=str(frame.time_base or Fraction(1)),
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    chain = [graph.add(name, arguments) for name, arguments in filters]
    graph.link_nodes(source, *chain, graph.add("buffersink")).configure()
    return graph


def _ready(graph: av.filter.Graph, stamps: deque[int | None]) -> Iterator[av.VideoFrame]:
    while True:
        try:
            frame = graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
        frame.pts = stamps.popleft()
        yield frame
