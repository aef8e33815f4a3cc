"""ProRes out: the source's own samples, colour space, timecode and sound."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from boomvvt_core.geometry import Box
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.colour_space import ColourSpace
from boomvvt_core.media.marks import Mark, read_mark
from boomvvt_core.media.overlay import Overlay
from boomvvt_core.media.planes import MasterFormat
from boomvvt_core.media.timecode import advanced
from boomvvt_core.media.writer import check_writable, write_master
from support.masters import BT709, HLG, P3, PQ, RATE, decoded, described, frame_from, heard, shoot

WIDTH, HEIGHT = 96, 64
RAMP = np.linspace(64, 940, WIDTH * HEIGHT).round().reshape(HEIGHT, WIDTH)
GREY = np.full((HEIGHT, WIDTH // 2), 512)


def ramps(count=1):
    return [frame_from([RAMP, GREY - 40, GREY + 25], "yuv422p10le") for _ in range(count)]


def mastered(source, frames=None, comment=""):
    clip = open_clip(source)
    clip = clip.part(frames) if frames else clip
    form = MasterFormat.of(clip)
    check_writable(clip, as_master=True)
    output = Path(source).with_name("out.mov")
    write_master(clip, form.read(clip), form, output, comment=comment)
    return output


@pytest.mark.parametrize("tags", [BT709, HLG, PQ, P3])
def test_a_master_comes_back_as_it_was(tmp_path, tags):
    tracks = (
        ("pcm_s24le", "mono"),
        ("pcm_s16be", "stereo"),
        ("pcm_s24le", "5.1"),
        ("pcm_f32le", "mono"),
        ("aac", "mono"),
    )
    aspect = Fraction(4, 3)
    source = shoot(
        tmp_path / "a.mov", ramps(5), timecode="10:20:30:04", tracks=tracks, sample_aspect_ratio=aspect, **tags
    )
    result = mastered(source)
    assert described(result) == described(source) | {"codec": ("prores", "apch")}
    assert np.abs(decoded(result)[4][0] - decoded(source)[4][0]).mean() < 0.5
    for track in range(4):
        assert np.array_equal(heard(result, track), heard(source, track))


def test_a_part_has_its_own_timecode_and_its_very_samples(tmp_path):
    rate = Fraction(30000, 1001)
    source = shoot(tmp_path / "a.mov", ramps(15), rate=rate, timecode="00:00:59;27", tracks=[("pcm_s24le", "stereo")])
    result = mastered(source, range(5, 10))
    assert described(result)["timecode"] == "00:01:00;04"
    assert np.array_equal(heard(result, 0), heard(source, 0)[int(5 / rate * RATE) : int(10 / rate * RATE)])


def test_sound_that_mov_cannot_hold_becomes_pcm(tmp_path):
    source = shoot(tmp_path / "a.mkv", ramps(5), tracks=[("flac", "stereo"), ("pcm_s16le", "quad")], overrun=0.1)
    result = mastered(source)
    assert described(result)["sound"] == [("pcm_s24le", 2, RATE), ("pcm_s16le", 4, RATE)]
    for track in range(2):
        assert np.array_equal(heard(result, track), heard(source, track))


@pytest.mark.parametrize(("rate", "separator"), [(24, ":"), (25, ":"), (30, ":"), (30, ";"), (60, ";")])
def test_timecode_counts_as_its_labels_do(rate, separator):
    labels = [
        f"{9 + (55 + minute) // 60:02}:{(55 + minute) % 60:02}:{second:02}{separator}{frame:02}"
        for minute in range(17)
        for second in range(60)
        for frame in range(rate)
        if separator == ":" or second or (55 + minute) % 10 == 0 or frame >= rate // 15
    ]
    edges = [index for index, label in enumerate(labels) if label[6:8] == "00" and int(label[-2:]) < 5]
    random = np.random.default_rng(0)
    for stop in [*edges, *random.integers(len(labels), size=200).tolist()]:
        start = int(random.integers(stop + 1))
        assert advanced(labels[start], stop - start, rate) == labels[stop]
    assert advanced(f"23:59:59{separator}{rate - 1}", 1, rate) == f"00:00:00{separator}00"


@pytest.mark.parametrize(
    ("pixels", "chroma", "scale", "written"),
    [
        ("yuv420p", (2, 2), 4, "yuv422p10le"),
        ("yuv420p10le", (2, 2), 1, "yuv422p10le"),
        ("yuv422p10le", (1, 2), 1, "yuv422p10le"),
        ("yuv444p10le", (1, 1), 1, "yuv444p10le"),
    ],
)
def test_the_encoder_is_given_the_sources_samples(tmp_path, pixels, chroma, scale, written):
    noise = np.random.default_rng(0).integers(0, 1024 // scale, (3, HEIGHT, WIDTH))  # beyond video range too
    planes = [noise[0], *noise[1:, :: chroma[0], :: chroma[1]]]
    clip = open_clip(shoot(tmp_path / "a.mkv", [frame_from(planes, pixels)], "ffv1", **HLG))
    form = MasterFormat.of(clip)
    (read,) = form.read(clip)
    assert form.pixels == written
    for plane, given in zip(read, planes if chroma[0] == 1 else planes[:1], strict=False):
        assert np.array_equal(plane, scale * given)
    assert np.abs(decoded(mastered(clip.source))[0][0] - (scale * noise[0]).clip(4, 1019)).mean() < 1


@pytest.mark.parametrize(
    ("pixels", "codec", "tags"),
    [
        ("yuv420p", "libx264", {}),
        ("yuvj420p", "mjpeg", {}),
        ("rgb24", "png", {}),
        ("rgba", "png", {}),
        ("gray", "png", {}),
        ("yuv444p12le", "ffv1", BT709),
    ],
)
def test_any_footage_looks_the_same_as_a_master(tmp_path, pixels, codec, tags):
    picture = np.kron(np.random.default_rng(0).integers(30, 220, (2, 3, 3)), np.ones((32, 32, 1))).astype(np.uint8)
    name = "a.mkv" if codec == "ffv1" else "a.mov"
    source = shoot(tmp_path / name, [av.VideoFrame.from_ndarray(picture).reformat(format=pixels)], codec, **tags)
    before, after = (open_clip(str(path)).frame(0)[16::32, 16::32].astype(int) for path in (source, mastered(source)))
    assert np.abs(after - before).max() <= 1


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv422p"])
@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (90, True), (0, True)])
def test_a_turned_clip_is_written_upright(tmp_path, pixels, degrees, mirrored):
    if not hasattr(av.VideoStream, "set_display_rotation"):
        pytest.skip("only PyAV 18 can write the test's file")
    luma = np.random.default_rng(0).integers(16, 236, (HEIGHT, WIDTH))
    chroma = np.full((HEIGHT // 2 if pixels == "yuv420p" else HEIGHT, WIDTH // 2), 100)
    source = shoot(
        tmp_path / "a.mov",
        [frame_from([luma, chroma, chroma], pixels)],
        "libx264",
        options={"qp": "0"},
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    clip = open_clip(source)
    (planes,) = MasterFormat.of(clip).read(clip)
    assert np.array_equal(planes[0], 4 * np.rot90(luma, degrees // 90)[:, :: -1 if mirrored else 1])
    assert np.abs(open_clip(str(mastered(source))).frame(0).astype(int) - clip.frame(0)).mean() < 1


@pytest.mark.parametrize("space", [ColourSpace(), ColourSpace(9, 9, 18), ColourSpace(9, 9, 16), ColourSpace(1, 12, 13)])
def test_a_pasted_picture_is_seen_again_as_it_was(tmp_path, space):
    tags = {"colorspace": space.matrix, "color_primaries": space.primaries, "color_trc": space.transfer}
    clip = open_clip(shoot(tmp_path / "a.mov", ramps(), **tags))
    form = MasterFormat.of(clip)
    (planes,) = form.read(clip)
    (source,) = form.read(clip)
    colours = np.array([[(200, 40, 50), (60, 160, 70), (245, 245, 245), (50, 60, 190)]], np.uint8)
    box = Box(7, 9, 64, 31)
    Overlay(box, np.kron(colours, np.ones((31, 16, 1), np.uint8)), np.ones((31, 64), np.float32)).paste(
        planes, form.space
    )
    write_master(clip, [planes], form, tmp_path / "out.mov")
    assert np.abs(open_clip(str(tmp_path / "out.mov")).frame(0)[20, 15:71:16].astype(int) - colours).max() <= 2
    for plane, was, columns in zip(planes, source, (slice(7, 71), slice(4, 36), slice(4, 36)), strict=True):
        plane[9:40, columns] = was[9:40, columns]
        assert np.array_equal(plane, was)


@pytest.mark.parametrize(("transfer", "white"), [(18, 0.75), (16, 0.58)])
def test_white_cloth_is_at_hdrs_reference_white(transfer, white):
    """ITU-R BT.2408 gives both figures, and 38% for a grey card."""
    space = ColourSpace(9, 9, transfer)
    grey, cloth, peak = (
        space.to_samples(np.array([[(108,) * 3, (247,) * 3, (255,) * 3]], np.uint8))[0, :, 0] - 64
    ) / 876
    assert (grey, cloth) == pytest.approx((0.38, white), abs=0.01)
    assert peak < white + 0.07


def test_a_highlight_that_the_model_left_alone_keeps_its_brightness(tmp_path):
    clip = open_clip(shoot(tmp_path / "a.mov", ramps(), **HLG))
    form = MasterFormat.of(clip)
    (planes,) = form.read(clip)
    Overlay(Box.whole(clip.size), clip.frame(0), np.ones((HEIGHT, WIDTH), np.float32)).paste(planes, form.space)
    assert np.abs(planes[0] - RAMP).mean() < 1.5
    assert planes[0][-1].mean() > 920


def test_a_master_is_marked_and_a_copy_of_it_is_not(tmp_path):
    source = shoot(tmp_path / "a.mov", ramps())
    result = mastered(source, comment='boomvvt {"a": 1}')
    with av.open(result) as original, av.open(tmp_path / "copy.mov", "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        stream.metadata.update(original.streams.video[0].metadata)
        packet = next(original.demux())
        packet.stream = stream
        copy.mux(packet)
    assert read_mark(result) == Mark(True, 'boomvvt {"a": 1}')
    assert read_mark(tmp_path / "copy.mov") == read_mark(tmp_path / "a.mov") == Mark()
