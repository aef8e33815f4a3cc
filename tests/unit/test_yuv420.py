"""Pasting on an MP4's own samples, and reading a few frames of many."""

import av
import numpy as np
import pytest

from boomvvt_core.geometry import Box
from boomvvt_core.masks.ops import blend
from boomvvt_core.media import yuv420
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.decoding import decode, planes_of
from boomvvt_core.media.overlay import Overlay
from support.clips import encode

SMOOTH = np.dstack([*np.indices((32, 48)) * 3 + 40, np.full((32, 48), 200)]).astype(np.uint8)
PAN = [np.roll(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8), x, axis=1) for x in range(60)]
B_FRAMES = {"g": "25", "bf": "3", "b_strategy": "0"}


def samples(picture):
    return np.concatenate([plane.ravel() for plane in planes_of(yuv420.as_frame(picture))]).astype(int)


@pytest.mark.parametrize("seed", range(40))
def test_a_paste_on_samples_is_the_paste_in_rgb_and_leaves_the_rest_alone(seed):
    random = np.random.default_rng(seed)
    size = width, height = random.integers(2, 12, 2).tolist()
    box = Box.around(random.integers(0, (width + 1, height + 1), (3, 2))).clipped(size)
    picture = np.full((height, width, 3), random.integers(0, 256, 3), np.uint8)
    pixels = random.integers(0, 256, (box.h, box.w, 3), np.uint8)
    matte = random.choice(np.float32([0, 0.4, 1]), (box.h, box.w))
    frame = yuv420.as_frame(picture)
    yuv420.paste(Overlay(box, pixels, matte), frame, size)
    picture[box.slices] = blend(picture[box.slices], pixels, matte)
    assert np.abs(samples(frame) - samples(picture)).max() <= 1

    frame = yuv420.as_frame(random.integers(0, 256, picture.shape, np.uint8))
    before = samples(frame)
    yuv420.paste(Overlay(box, pixels, 0 * matte), frame, size)
    assert np.array_equal(samples(frame), before)


@pytest.mark.parametrize(
    ("tags", "is_direct"),
    [
        ({}, True),
        ({"colorspace": 6}, False),
        ({"colorspace": 2}, False),
        ({"color_range": 2}, False),
        ({"color_primaries": 12}, False),
        ({"color_trc": 18}, False),
        ({"pix_fmt": "yuv444p"}, False),
        ({"pix_fmt": "yuv420p10le"}, False),
    ],
)
def test_any_source_is_read_as_its_picture(tmp_path, tags, is_direct):
    clip = open_clip(encode(tmp_path / "a.mp4", [SMOOTH], **{"colorspace": 1} | tags))
    (picture,) = yuv420.read(clip)
    assert isinstance(picture, av.VideoFrame) == is_direct
    assert np.abs(samples(picture) - samples(clip.frame(0))).max() <= 2


@pytest.mark.skipif(not hasattr(av.VideoStream, "set_display_rotation"), reason="only PyAV 18 can write the file")
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_source_is_read_upright(tmp_path, quarters, mirrored):
    def turn(stream):
        stream.set_display_rotation(90 * quarters, hflip=mirrored)

    clip = open_clip(encode(tmp_path / "a.mp4", [SMOOTH], prepare=turn, colorspace=1))
    (frame,) = yuv420.read(clip)
    assert (frame.width, frame.height) == clip.size
    assert np.abs(samples(frame) - samples(clip.frame(0))).max() <= 2


def test_pasting_on_one_frame_spoils_none_that_is_decoded_from_it(tmp_path):
    clip = open_clip(encode(tmp_path / "a.mp4", PAN, colorspace=1))
    stored = [samples(frame) for frame in clip.decoded()]
    black = Overlay(Box.whole(clip.size), 0 * PAN[0], np.ones(PAN[0].shape[:2], np.float32))
    for frame, own in zip(yuv420.read(clip), stored, strict=True):
        assert np.array_equal(samples(frame), own)
        yuv420.paste(black, frame, clip.size)


@pytest.mark.parametrize(
    ("codec", "options"),
    [("libx264", {}), ("libx264", {"x264-params": "open-gop=1"}), ("libx264", {"flags": "+ildct"}), ("libx265", {})],
    ids=["h264", "open GOP", "interlaced", "hevc"],
)
def test_a_few_frames_are_those_of_a_whole_reading(tmp_path, codec, options):
    clip = open_clip(encode(tmp_path / "a.mp4", PAN, codec, options=B_FRAMES | options))
    whole = np.array(list(clip.frames()))
    random = np.random.default_rng(0)
    for count in range(1, 12):
        wanted = sorted(random.choice(50, count, replace=False).tolist())
        assert np.array_equal(list(clip.part(range(7, 57)).frames(wanted)), whole[7:][wanted])


def test_frames_that_nothing_needs_are_not_decoded(tmp_path):
    clip = open_clip(encode(tmp_path / "a.mp4", PAN, options=B_FRAMES))
    with clip.open() as container:
        assert len(list(decode(container, container.streams.video[0], set(clip.stamps)))) < 0.7 * len(PAN)
