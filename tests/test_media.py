import av
import numpy as np
import pytest
from PIL import Image

from boomvvt_core.errors import Refusal
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.photo import read_photo
from boomvvt_core.media.writer import write_frames, write_like

PATCHES = [(200, 30, 30), (30, 180, 60), (128, 128, 128)]


def rewritten(clip, folder):
    write_like(clip, clip.frames(), folder / "out.mp4")
    return open_clip(str(folder / "out.mp4"))


def beep_time(path):
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            if (loud := np.abs(frame.to_ndarray()[0]) > 0.05).any():
                return frame.time + loud.argmax() / frame.sample_rate


def flash_time(clip):
    return next(
        float(t * clip.time_base) for t, f in zip(clip.stamps, clip.frames(), strict=True) if f[-12, 12].min() > 240
    )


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
        stream.width, stream.height = 48, 32
        for level in range(200):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 48, 3), level, np.uint8))))
        output.mux(stream.encode(None))
    clip, wanted = open_clip(str(tmp_path / f"clip.{suffix}")), [0, 5, 130, 199]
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
        with pytest.raises(Refusal, match="file is incomplete"):
            open_clip(str(counting))


def test_failed_write_leaves_the_earlier_file_and_nothing_else(counting, tmp_path):
    def failing():
        yield from clip.frames(range(100))
        raise KeyboardInterrupt

    clip, output = open_clip(str(counting)), tmp_path / "out.mp4"
    output.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_like(clip, failing(), output)
    assert output.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {counting, output}


def test_sound_that_mp4_cannot_hold_is_encoded_in_step(tmp_path):
    with av.open(tmp_path / "pcm.mov", "w") as output:
        video, audio = output.add_stream("mjpeg", 10), output.add_stream("pcm_s16le", 44100, layout="mono")
        video.width, video.height, video.pix_fmt = 32, 32, "yuvj420p"
        for index in range(20):
            output.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            wave = (9000 * np.sin(np.arange(4410) / 10) * (index == 10)).astype(np.int16)
            sound = av.AudioFrame.from_ndarray(wave[None], layout="mono")
            sound.sample_rate, sound.pts = 44100, 4410 * index
            output.mux(audio.encode(sound))
    clip = rewritten(open_clip(str(tmp_path / "pcm.mov"), 0.4), tmp_path)
    assert beep_time(clip.source) == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("name", "start", "frames", "moment"),
    [
        ("base_30fps_audio.mp4", 0, 60, 1),
        ("base_30fps_audio.mp4", 0.7, 39, 0.3),
        ("fps_29.97.mp4", 0, 60, 1),
        ("phone_rotate90.mp4", 0, 60, 1),
        ("vfr.mp4", 0, 40, 1),
        ("audio_starts_late.mp4", 0, 60, 1),
        ("hevc_10bit_hlg.mov", 0, 60, 1),
        ("odd_241x321_444.mp4", 0, 60, 1),
        ("trimmed_editlist.mp4", 0, 45, 0.5),
    ],
)
def test_awkward_clip_keeps_its_picture_timing_and_sound(samples, tmp_path, name, start, frames, moment):
    source = open_clip(str(samples / "awkward" / name), start)
    result = rewritten(source, tmp_path)
    assert (len(result), result.rate) == (frames, source.rate)
    assert result.size == ((242, 322) if "odd" in name else (240, 320))
    np.testing.assert_allclose(result.frame(0)[[16, 48, 80], 16], PATCHES, atol=8)
    assert [flash_time(result), beep_time(result.source)] == pytest.approx([moment, moment], abs=0.02)


def test_photo_is_upright_on_white_and_scaled(tmp_path):
    picture = np.zeros((4, 6, 4), np.uint8)
    picture[0, 0] = 200, 10, 10, 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(picture).save(tmp_path / "turned.png", exif=exif)
    expected = np.full((6, 4, 3), 255)
    expected[0, 3] = 200, 10, 10
    assert np.array_equal(read_photo(tmp_path / "turned.png"), expected)
    Image.fromarray(np.full((4, 4), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    assert (read_photo(tmp_path / "deep.png") == 128).all()
