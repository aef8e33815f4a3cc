from fractions import Fraction

import av
import numpy as np
import pytest

from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames, write_like
from support.clips import beep_time, encode

NOISE = list(np.random.default_rng(0).integers(0, 256, (100, 48, 64, 3), np.uint8))


def rewritten(clip, folder):
    write_like(clip, clip.frames(), folder / "out.mp4")
    return open_clip(str(folder / "out.mp4"))


@pytest.fixture
def counting(tmp_path):
    """Frame n has the grey level n."""
    path = tmp_path / "a clip: 试穿.mp4"
    write_frames([np.full((32, 48, 3), level, np.uint8) for level in range(250)], 25, path)
    return path


def test_frames_are_found_by_seeking(counting):
    wanted = [3, 100, 101, 249]
    assert [frame.mean() for frame in open_clip(str(counting)).frames(wanted)] == pytest.approx(wanted, abs=1)


@pytest.mark.parametrize("suffix", ["avi", "mkv", "ts"])
def test_other_containers_give_the_same_frames(tmp_path, suffix):
    with av.open(tmp_path / f"clip.{suffix}", "w") as output:
        stream = output.add_stream("libx264", 25, {"g": "30", "bf": "3", "b_strategy": "0", "crf": "10"})
        stream.width = 48
        stream.height = 32
        for level in range(200):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 48, 3), level, np.uint8))))
        output.mux(stream.encode(None))
    clip = open_clip(str(tmp_path / f"clip.{suffix}"))
    wanted = [0, 5, 130, 199]
    assert len(clip) == 200
    assert [frame.mean() for frame in clip.frames(wanted)] == pytest.approx(wanted, abs=1.5)


def test_trim(counting, tmp_path):
    clip = rewritten(open_clip(str(counting), 4, 0.4), tmp_path)
    assert (len(clip), clip.rate, clip.stamps[0]) == (10, 25, 0)
    assert clip.frame(0).mean() == pytest.approx(100, abs=1)


def test_cut_short_file_is_refused(counting):
    whole = counting.read_bytes()
    for share in (0, 0.1, 0.7, 0.99):
        counting.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(UserError, match="file is incomplete"):
            open_clip(str(counting))


def test_failed_write_leaves_the_earlier_file_and_nothing_else(counting, tmp_path):
    def failing():
        yield from clip.frames(range(100))
        raise KeyboardInterrupt

    clip = open_clip(str(counting))
    output = tmp_path / "out.mp4"
    output.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_like(clip, failing(), output)
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {counting, output}


def test_sound_that_mp4_cannot_hold_is_encoded_in_step(tmp_path):
    with av.open(tmp_path / "pcm.mov", "w") as output:
        video = output.add_stream("mjpeg", 10)
        audio = output.add_stream("pcm_s16le", 44100, layout="mono")
        video.width = 32
        video.height = 32
        video.pix_fmt = "yuvj420p"
        for index in range(20):
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            wave = (9000 * np.sin(np.arange(4410) / 10) * (index == 10)).astype(np.int16)
            sound = av.AudioFrame.from_ndarray(wave[None], layout="mono")
            sound.sample_rate = 44100
            sound.pts = 4410 * index
            output.mux(audio.encode(sound))
    clip = rewritten(open_clip(str(tmp_path / "pcm.mov"), 0.4), tmp_path)
    assert beep_time(clip.source) == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "libx264"), ("webm", "libvpx"), ("avi", "mpeg4")])
def test_other_containers_cut_short_are_refused(tmp_path, suffix, codec):
    path = tmp_path / f"clip.{suffix}"
    assert len(open_clip(encode(path, NOISE, codec))) == 100
    whole = path.read_bytes()
    for share in (0.3, 0.55, 0.8):
        path.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(UserError, match="file is incomplete"):
            open_clip(str(path))


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_every_rotation_and_mirror_flag(tmp_path, quarters, mirrored):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:16, :16] = 200
    if not hasattr(av.VideoStream, "set_display_rotation"):
        pytest.skip("only PyAV 18 can write the test's file; the awkward clips cover reading on older ones")
    path = encode(tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(90 * quarters, hflip=mirrored))
    shown = np.rot90(stored, quarters)[:, :: -1 if mirrored else 1]
    assert np.abs(rewritten(open_clip(path), tmp_path).frame(0).astype(int) - shown).mean() < 2


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("matrix", "tag"), [("ITU601", 6), ("ITU709", 1)])
def test_colours_survive_any_matrix_and_range_and_are_tagged(tmp_path, matrix, tag, full_range):
    colour = np.full((32, 48, 3), (200, 30, 30), np.uint8)
    levels = 2 if full_range else 1
    with av.open(tmp_path / "a.mp4", "w") as output:
        stream = output.add_stream("libx264", 25, {"crf": "1"}, width=48, height=32)
        stream.codec_context.colorspace = tag
        stream.codec_context.color_range = levels
        frame = av.VideoFrame.from_ndarray(colour)
        output.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels)))
        output.mux(stream.encode(None))
    result = rewritten(open_clip(str(tmp_path / "a.mp4")), tmp_path)
    np.testing.assert_allclose(result.frame(0), colour, atol=3)
    with result.open() as container:
        codec = container.streams.video[0].codec_context
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)


def test_recording_that_changes_size_keeps_its_first(tmp_path):
    with av.open(tmp_path / "call.webm", "w") as output:
        stream = output.add_stream("libvpx", 25, width=64, height=48)
        for stamp, (width, height) in enumerate([(64, 48), (32, 24), (64, 48)]):
            part = av.CodecContext.create("libvpx", "w")
            part.width = width
            part.height = height
            part.pix_fmt = "yuv420p"
            part.time_base = Fraction(1, 25)
            frame = av.VideoFrame.from_ndarray(np.full((height, width, 3), 90, np.uint8))
            (packet,) = part.encode(frame) + part.encode(None)
            packet.pts = stamp
            packet.dts = stamp
            packet.stream = stream
            output.mux(packet)
    assert [frame.shape for frame in open_clip(str(tmp_path / "call.webm")).frames()] == [(48, 64, 3)] * 3


def test_4k_and_30_minutes_are_taken_and_more_is_refused(tmp_path):
    assert open_clip(encode(tmp_path / "4k.mp4", [np.zeros((4096, 2160, 3), np.uint8)])).size == (2160, 4096)
    with pytest.raises(UserError, match="is 7680x64, and the limit is 4096"):
        open_clip(encode(tmp_path / "8k.mp4", [np.zeros((64, 7680, 3), np.uint8)]))
    long = encode(tmp_path / "long.mp4", NOISE[:31], rate=Fraction(1, 60))
    with pytest.raises(UserError, match=r"lasts 31\.0 minutes, and the limit is 30"):
        open_clip(long)
    with pytest.raises(UserError, match="the limit is 30"):
        open_clip(long, 0, 3600)
    assert len(open_clip(long, 60)) == len(open_clip(long, 0, 1800)) == 30
