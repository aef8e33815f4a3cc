"""Writing frames as an MP4 or a ProRes master, with another clip's timing and sound."""

import heapq
import os
import shutil
from bisect import bisect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from ..errors import UserError
from ..geometry import Array, size_of
from .atomic import atomic
from .clip import Clip
from .encoders import H264, Encoder, ProRes
from .marks import GENERATOR, video_tags
from .planes import MasterFormat, Planes
from .sound import carry_sound
from .timecode import timecode_tags
from .yuv420 import Picture, as_frame

# A master's index comes last, since moving it would write a huge file twice. `bitexact` is part of its mark.
MUXING = {"mp4": {"movflags": "+faststart"}, "mov": {"fflags": "+bitexact"}}
OVERRUN = 3600  # seconds of sound after the last frame that a whole clip's master keeps


def write_like(source: Clip, frames: Iterator[Picture], path: Path, with_sound: bool = True, comment: str = "") -> None:
    """Frame i of `frames` is shown exactly when frame i of `source` was."""
    first = as_frame(next(frames))
    with _created(path, "mp4") as output:
        output.metadata.update(video_tags(comment))
        encoder = H264(output, (first.width, first.height), source.rate, source.time_base)
        _write(source, encoder, chain([first], frames), with_sound)


def write_copy(source: Clip, written: Path, path: Path, comment: str = "") -> None:
    """Of a file that `write_like` has written without a comment. The picture is not encoded again."""
    if not comment:
        with atomic(path) as partial:
            shutil.copyfile(written, partial)
        return
    origin = source.stamps[0] * source.time_base
    end = source.end * source.time_base
    with _created(path, "mp4") as output, av.open(written.absolute()) as encoded, source.open() as original:
        output.metadata.update(video_tags(comment))
        stream = output.add_stream_from_template(encoded.streams.video[0])
        stream.time_base = source.time_base

        def pictures() -> Iterator[av.Packet]:
            for packet in encoded.demux(video=0):
                if packet.pts is not None:
                    # As it is read, a packet lasts until the next is decoded, and not until the next is shown.
                    shown = packet.pts * packet.time_base
                    following = bisect(source.stamps, (origin + shown) / source.time_base)
                    until = source.stamps[following] * source.time_base if following < len(source) else end
                    packet.duration = round((until - origin - shown) / packet.time_base)
                    packet.stream = stream
                    yield packet

        sound = carry_sound(original, output, origin, end)
        for packet in heapq.merge(pictures(), sound, key=lambda packet: (packet.dts or 0) * packet.time_base):
            output.mux(packet)


def write_master(
    source: Clip, frames: Iterable[Planes], form: MasterFormat, path: Path, with_sound: bool = True, comment: str = ""
) -> None:
    """As `write_like`, and with the source's timecode."""
    with _created(path, "mov") as output:
        if comment:
            output.metadata["comment"] = comment
        _write(source, _prores_for(source, form, output), frames, with_sound)


def write_frames(frames: list[Array], rate: int, path: Path, marked: bool = False) -> None:
    """A silent clip at a steady rate. Only a `marked` one may be replaced by a later job."""
    with _created(path, "mp4") as output:
        if marked:
            output.metadata.update(video_tags(""))
        encoder = H264(output, size_of(frames[0]), Fraction(rate), Fraction(1, rate))
        for stamp, picture in enumerate(frames):
            encoder.write(picture, stamp, 1)
        encoder.encode(None)


def check_writable(source: Clip, as_master: bool = False) -> None:
    """Write one frame and all the sound, so that a job cannot fail at this after its sampling."""
    first = source.part(range(1))
    try:
        with Path(os.devnull).open("wb") as file, av.open(file, "w", "mov" if as_master else "mp4") as output:
            if as_master:
                form = MasterFormat.of(source)
                _write(source, _prores_for(source, form, output), form.read(first), count=1)
            else:
                _write(source, H264(output, source.size, source.rate, source.time_base), first.frames(), count=1)
    except (av.FFmpegError, ValueError) as error:
        remedy = "PCM sound, or with none" if as_master else "AAC sound, or with none, or write a .mov"
        raise UserError(
            f"No {'ProRes master' if as_master else 'MP4'} can be written with the timing and sound of "
            f"{source.name} ({error}). Export it again with {remedy}."
        ) from None


@contextmanager
def _created(path: Path, kind: str) -> Iterator[OutputContainer]:
    with atomic(path) as partial, av.open(partial.absolute(), "w", kind, MUXING[kind]) as output:
        yield output


def _prores_for(source: Clip, form: MasterFormat, output: OutputContainer) -> ProRes:
    encoder = ProRes(output, form, source.untrimmed.rate, source.time_base)
    encoder.stream.metadata.update(timecode_tags(source), handler_name=GENERATOR)
    return encoder


def _write(
    source: Clip, encoder: Encoder, frames: Iterable[Any], with_sound: bool = True, count: int | None = None
) -> None:
    """`count` frames, if not all."""
    output = encoder.stream.container
    origin = source.stamps[0]
    times = list(pairwise((*source.stamps, source.end)))[:count]
    with source.open() as original:
        overrun = OVERRUN if isinstance(encoder, ProRes) and source.whole is None else 0
        span = origin * source.time_base, source.end * source.time_base + overrun
        sound = carry_sound(original, output, *span) if with_sound else iter(())
        heard = 0.0
        for picture, (stamp, following) in zip(frames, times, strict=True):
            encoder.write(picture, stamp - origin, following - stamp)
            while heard < (following - origin) * source.time_base and (packet := next(sound, None)) is not None:
                heard = float((packet.pts or 0) * packet.time_base)
                output.mux(packet)
        encoder.encode(None)
        for packet in sound:
            output.mux(packet)
