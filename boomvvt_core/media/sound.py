"""Carrying a clip's sound into another file, in step with the picture."""

from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import InputContainer, OutputContainer

PLAYS_EVERYWHERE = ("aac", "mp3")
PRE_ROLL = Fraction(1, 10)  # seconds that the decoder needs before the start; the MP4's edit list hides them


def carry_sound(source: InputContainer, output: OutputContainer, start: Fraction, end: Fraction) -> Iterator[av.Packet]:
    """Add a sound track to `output` and return its packets: the source's from `start` to `end`, moved to time zero."""
    # iPhones add a spatial track that FFmpeg has no codec for.
    track = next((stream for stream in source.streams.audio if stream.codec_context is not None), None)
    if track is None:
        return iter(())
    if track.codec_context.codec.canonical_name in PLAYS_EVERYWHERE:
        return _copied(source, track, output.add_stream_from_template(track), start, end)
    encoder = output.add_stream("aac", rate=48000, layout="mono" if track.channels == 1 else "stereo")
    encoder.bit_rate = 192_000
    return _encoded(source, track, encoder, start, end)


def _copied(
    source: InputContainer, track: av.AudioStream, target: av.AudioStream, start: Fraction, end: Fraction
) -> Iterator[av.Packet]:
    for packet in source.demux(track):
        if packet.pts is None:
            continue
        time = packet.pts * packet.time_base
        if time >= end:
            return
        if time >= start - PRE_ROLL:
            packet.pts = packet.dts = packet.pts - round(start / packet.time_base)
            packet.stream = target
            yield packet


def _encoded(
    source: InputContainer, track: av.AudioStream, encoder: av.AudioStream, start: Fraction, end: Fraction
) -> Iterator[av.Packet]:
    for frame in source.decode(track):
        if frame.pts is None or frame.time_base is None:
            continue
        time = frame.pts * frame.time_base
        if time >= end:
            break
        if time >= start - PRE_ROLL:
            frame.pts -= round(start / frame.time_base)
            yield from encoder.encode(frame)
    yield from encoder.encode(None)
