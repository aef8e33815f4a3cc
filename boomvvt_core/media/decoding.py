"""A stream's frames, whole and with their alpha."""

from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby

import av
import numpy as np
from av.container import InputContainer

from ..geometry import Array

WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders drop WebM's alpha


def decode(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """From where the container is. An interlaced frame gives one whole frame, at its first field's moment."""
    decoder = _decoder_of(stream)
    stored = (frame for packet in container.demux(stream) for frame in decoder.decode(packet))
    for (is_interlaced, *_), frames in groupby(stored, form_of):
        if is_interlaced:
            yield from _deinterlaced(frames)
        else:
            yield from frames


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
