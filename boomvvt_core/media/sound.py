"""Carrying a clip's sound tracks into another file, in step with the picture."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer, OutputContainer

PRE_ROLL = Fraction(1, 10)  # seconds that the decoder needs before the start; the MP4's edit list hides them
RESTART = 1  # seconds by which stamps must go back to be a new recording's, and not an overlap
LOWEST_MP3_RATE = 16000  # that MP4 holds
ENCODED_RATE = 48000
PCM = re.compile(r"pcm_(s(16|24|32)|f(32|64))(le|be)")  # the kinds that MOV holds
IN_MOV = ("alac", "ac3", "eac3")
NAMES = ("language", "title", "name", "handler_name")


def carry_sound(source: InputContainer, output: OutputContainer, start: Fraction, end: Fraction) -> Iterator[av.Packet]:
    """Add the sound tracks to `output` and return their packets: those from `start` to `end`, moved to time zero."""
    # iPhones add a spatial track that FFmpeg has no codec for.
    streams = [stream for stream in source.streams.audio if stream.codec_context is not None]
    tracks = {stream.index: _track_for(stream, output, end - start) for stream in streams}
    for stream in streams:
        target = tracks[stream.index].target
        target.disposition = stream.disposition.value  # type: ignore[assignment]
        target.metadata.update({name: value for name, value in stream.metadata.items() if name.lower() in NAMES})

    def packets() -> Iterator[av.Packet]:
        for packet in _in_order(source, streams, start, end):
            yield from tracks[packet.stream.index].packets(packet)
        for track in tracks.values():
            yield from track.finish()

    return packets() if streams else iter(())


def _track_for(stream: av.AudioStream, output: OutputContainer, seconds: Fraction) -> "_Copied | _Encoded":
    """A master loses nothing: what it cannot hold as it is becomes PCM. PCM is cut at the very sample."""
    codec = stream.codec_context
    name = codec.codec.canonical_name
    is_master = output.format.name == "mov"
    if _is_portable(stream) or (is_master and name in IN_MOV):
        return _Copied(stream, output)
    target: Any
    if is_master:
        target = output.add_stream(name if PCM.fullmatch(name) else "pcm_s24le", codec.sample_rate, layout=codec.layout)
    else:
        target = output.add_stream("aac", ENCODED_RATE, layout="mono" if stream.channels == 1 else "stereo")
        target.bit_rate = 192_000
    return _Encoded(stream, target, seconds)


def _is_portable(stream: av.AudioStream) -> bool:
    """Whether MP4 holds it as it is, and every player plays it. AAC with no header may change its form as it goes."""
    codec = stream.codec_context
    if codec.codec.canonical_name == "mp3":
        return codec.sample_rate >= LOWEST_MP3_RATE
    return codec.codec.canonical_name == "aac" and bool(codec.extradata)


def _in_order(
    source: InputContainer, streams: list[av.AudioStream], start: Fraction, end: Fraction
) -> Iterator[av.Packet]:
    """Where recordings were joined and the stamps start again, the sound goes on."""
    origins = {stream.index: start for stream in streams}
    played: dict[int, Fraction] = {}
    unfinished = set(origins)
    for packet in source.demux(*streams):
        if not packet.size:
            continue
        track = packet.stream.index
        length = (packet.duration or 0) * packet.time_base
        time = played.get(track, Fraction(0)) if packet.pts is None else packet.pts * packet.time_base - origins[track]
        due = played.get(track, time)
        if time < due - RESTART:
            origins[track] -= due - time
            time = due
        played[track] = time + length
        if time >= end - start:
            unfinished.discard(track)
            if not unfinished:
                return
        elif time + length >= -PRE_ROLL:
            packet.pts = packet.dts = round(time / packet.time_base)
            yield packet


class _Copied:
    def __init__(self, stream: av.AudioStream, output: OutputContainer) -> None:
        self.target = output.add_stream_from_template(stream)
        self.played: int | None = None  # in the source's time base

    def packets(self, packet: av.Packet) -> Iterator[av.Packet]:
        """One that overlaps, as where recordings were joined, is left out, or all that follows would be late."""
        stamp = packet.pts or 0
        length = packet.duration or 0
        if self.played is not None and stamp <= self.played - length / 2:
            return
        self.played = length + (stamp if self.played is None else max(stamp, self.played))
        packet.stream = self.target
        yield packet

    def finish(self) -> Iterator[av.Packet]:
        return iter(())


class _Encoded:
    """With silence in any gap, and without what overlaps."""

    def __init__(self, stream: av.AudioStream, target: av.AudioStream, seconds: Fraction) -> None:
        self.decoder = stream.codec_context
        self.target = target
        self.length = round(seconds * target.rate)
        self.form: tuple[str, str, int] | None = None
        self.resampler: av.filter.Graph | None = None
        self.position = 0  # samples that are encoded

    def packets(self, packet: av.Packet | None) -> Iterator[av.Packet]:
        try:
            frames = self.decoder.decode(packet)
        except av.InvalidDataError:  # players pass over a damaged packet too
            return
        for frame in frames:
            form = frame.format.name, frame.layout.name, frame.sample_rate
            if form != self.form:  # a broadcast, or joined recordings
                yield from self._resampled(None)
                self.form = form
                self.resampler = self._resampler_for(frame)
            yield from self._resampled(frame)

    def finish(self) -> Iterator[av.Packet]:
        yield from self.packets(None)
        yield from self._resampled(None)
        yield from self.target.encode(None)

    def _resampler_for(self, frame: av.AudioFrame) -> av.filter.Graph:
        graph = av.filter.Graph()
        source = graph.add_abuffer(
            sample_rate=frame.sample_rate, format=frame.format, layout=frame.layout, time_base=frame.time_base
        )
        rate = self.target.rate
        first = round(Fraction(self.position * frame.sample_rate, rate))
        in_step = graph.add("aresample", f"{rate}:async=1:min_hard_comp=0.01:first_pts={first}")
        as_encoded = graph.add("aformat", sample_fmts=self.target.format.name, channel_layouts=self.target.layout.name)
        cut = graph.add("atrim", end_sample=str(max(self.length - self.position, 0)))
        graph.link_nodes(source, in_step, as_encoded, cut, graph.add("abuffersink")).configure()
        return graph

    def _resampled(self, frame: av.AudioFrame | None) -> Iterator[av.Packet]:
        """None drains the resampler."""
        if self.resampler is None or self.position >= self.length:
            return
        self.resampler.push(frame)
        while True:
            try:
                resampled = self.resampler.pull()
            except (av.BlockingIOError, av.EOFError):
                return
            assert isinstance(resampled, av.AudioFrame)
            resampled.pts = self.position
            self.position += resampled.samples
            yield from self.target.encode(resampled)
