"""Sound tracks that do not fit an MP4 as they are."""

from fractions import Fraction

import av
import numpy as np
import pytest

from boomvvt_core.config import DEFAULTS
from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_like
from boomvvt_core.pipeline.try_on import TryOnPipeline
from support.clips import beep_time


def with_sound(path, *tracks, beep=1.0, layout="mono", default=0):
    """Two seconds. Each track is a codec and a rate."""
    with av.open(path, "w") as output:
        video = output.add_stream("libx264", 10, {"bf": "0"}, width=32, height=32)
        streams = [output.add_stream(codec, rate, layout=layout) for codec, rate in tracks]
        for number, stream in enumerate(streams):
            stream.disposition = int(number == default)
            stream.metadata["language"] = ("eng", "deu", "jpn")[number]
        for tenth in range(20):
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            for stream in streams:
                samples = np.arange(tenth * stream.rate // 10, (tenth + 1) * stream.rate // 10)
                wave = 9000 * np.sin(samples * 3000 / stream.rate) * (beep is not None and tenth == round(10 * beep))
                packed = np.repeat(wave, stream.channels)[None].astype(np.int16)
                frame = av.AudioFrame.from_ndarray(packed, layout=layout)
                frame.sample_rate = stream.rate
                frame.pts = int(samples[0])
                frame.time_base = Fraction(1, stream.rate)
                output.mux(stream.encode(frame))
        for stream in (video, *streams):
            output.mux(stream.encode(None))
    return path


def rewritten(path, *trim):
    clip = open_clip(str(path), *trim)
    write_like(clip, clip.frames(), path.with_name("out.mp4"))
    return path.with_name("out.mp4")


def heard_at(path):
    """As a player hears it that plays each sample after the last, whatever their stamps."""
    with av.open(path) as container:
        frames = list(container.decode(audio=0))
    wave = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return frames[0].time + (np.abs(wave) > 0.05).argmax() / frames[0].sample_rate


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.mov", "libmp3lame", 11025, "mono"),
        ("a.mkv", "libmp3lame", 8000, "mono"),
        ("a.mkv", "libmp3lame", 44100, "stereo"),
        ("a.mkv", "libopus", 48000, "stereo"),
        ("a.mkv", "flac", 96000, "stereo"),
        ("a.mov", "pcm_s24le", 48000, "5.1"),
        ("a.avi", "pcm_mulaw", 8000, "mono"),
        ("a.ts", "aac", 44100, "stereo"),
        ("a.ts", "ac3", 48000, "5.1"),
    ],
)
@pytest.mark.parametrize("trim", [0, 0.5])
def test_sound_is_in_step(tmp_path, name, codec, rate, layout, trim):
    source = with_sound(tmp_path / name, (codec, rate), layout=layout)
    clip = open_clip(str(source), trim)
    beep = beep_time(source) if codec in ("libmp3lame", "libopus", "aac", "ac3") else 1  # these add a delay
    expected = beep - float(clip.stamps[0] * clip.time_base)
    assert heard_at(rewritten(source, trim)) == pytest.approx(expected, abs=0.02)


def test_every_track_is_kept_with_its_language_and_the_default(tmp_path):
    source = with_sound(tmp_path / "a.mkv", ("aac", 44100), ("pcm_s16le", 48000), ("libmp3lame", 48000), default=1)
    with av.open(rewritten(source)) as result:
        tracks = [(s.codec.canonical_name, s.language, s.disposition.value) for s in result.streams.audio]
        lengths = [float(s.duration * s.time_base) for s in result.streams.audio]
    assert tracks == [("aac", "eng", 0), ("aac", "deu", 1), ("mp3", "jpn", 0)]
    assert lengths == pytest.approx([2] * 3, abs=0.06)


@pytest.mark.parametrize("codec", ["aac", "ac3"])
def test_sound_that_overlaps_at_a_join_does_not_make_the_rest_late(tmp_path, codec):
    whole = with_sound(tmp_path / "whole.mkv", (codec, 48000))
    with av.open(whole) as source, av.open(tmp_path / "joined.mkv", "w") as output:
        streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            repeats = 2 if packet.stream.type == "audio" and 300 < (packet.pts or 0) < 500 else 1
            for _ in range(repeats if packet.size else 0):
                copy = av.Packet(bytes(packet))
                for field in ("pts", "dts", "time_base", "is_keyframe"):
                    setattr(copy, field, getattr(packet, field))
                copy.stream = streams[packet.stream.index]
                output.mux(copy)
    expected = heard_at(rewritten(whole))
    assert heard_at(rewritten(tmp_path / "joined.mkv")) == pytest.approx(expected, abs=0.02)


def test_recordings_put_end_to_end_keep_all_their_frames_and_sound(tmp_path):
    first = with_sound(tmp_path / "1.vob", ("ac3", 48000), beep=None, layout="5.1")
    second = with_sound(tmp_path / "2.vob", ("ac3", 44100), layout="stereo")
    (tmp_path / "both.vob").write_bytes(first.read_bytes() + second.read_bytes())
    result = rewritten(tmp_path / "both.vob")
    assert len(open_clip(str(result))) == 40
    assert heard_at(result) == pytest.approx(3, abs=0.05)


def test_sound_that_cannot_be_written_is_refused_with_the_inputs(tmp_path):
    source = with_sound(tmp_path / "a.mkv", ("pcm_s16le", 8000), layout="19 channels")  # in no known places
    with pytest.raises(UserError, match="Export it again with AAC sound"):
        TryOnPipeline().prepare(source, DEFAULTS)
