"""Clips whose stored frames are not yet the picture that a player shows."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from boomvvt_core.config import TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_like
from boomvvt_core.pipeline.job_inputs import check_inputs, read_keep, read_region
from boomvvt_core.pose import keypoints
from support.clips import encode

PATCHES = np.array([(200, 30, 30), (30, 180, 60), (128, 128, 128)])
# From linear BT.709: ITU-R BT.2087's matrix, and the one for Display P3.
FROM_BT709 = {
    9: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    12: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}


def rewritten(clip, folder):
    write_like(clip, clip.frames(), folder / "out.mp4")
    return open_clip(str(folder / "out.mp4"))


@pytest.mark.parametrize(("primaries", "transfer"), [(9, 1), (9, 14), (12, 1), (12, 13)])
def test_wide_gamut_keeps_its_colours(tmp_path, primaries, transfer):
    offset = 0.055 if transfer == 13 else 0
    light = ((PATCHES / 255 + offset) / (1 + offset)) ** 2.4 @ np.transpose(FROM_BT709[primaries])
    stored = (255 * ((1 + offset) * light ** (1 / 2.4) - offset)).round().astype(np.uint8)
    picture = np.tile(stored.repeat(16, axis=0)[:, None], (1, 32, 1))
    tags = {"color_primaries": primaries, "color_trc": transfer, "pix_fmt": "rgb24"}
    clip = open_clip(encode(tmp_path / "a.mp4", [picture], "libx264rgb", options={"crf": "0"}, **tags))
    np.testing.assert_allclose(rewritten(clip, tmp_path).frame(0)[8::16, 8], PATCHES, atol=5)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "qtrle", "argb"),
        ("a.mkv", "ffv1", "bgra"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.webp", None, None),
        ("a.png", None, None),
    ],
)
def test_transparency_is_white_in_a_picture_and_not_in_a_mask(tmp_path, name, codec, pixels):
    """From the top: opaque white that widens, clear white, clear black, and opaque black."""
    frames = np.zeros((3, 64, 64, 4), np.uint8)
    frames[:, :32, :, :3] = 255
    frames[:, 48:, :, 3] = 255
    for number, frame in enumerate(frames, 1):
        frame[:16, : 16 * number, 3] = 255
    if codec:
        with av.open(tmp_path / name, "w") as output:
            stream = output.add_stream(codec, 25, width=64, height=64, pix_fmt=pixels)
            for frame in frames:
                output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgba")))
            output.mux(stream.encode(None))
    else:
        first, *rest = map(Image.fromarray, frames)
        first.save(tmp_path / name, save_all=True, append_images=rest, duration=40, lossless=True, exact=True)
    clip = open_clip(str(tmp_path / name))
    np.testing.assert_allclose(clip.frame(2)[8::16, 8, 1], [255, 255, 255, 0], atol=4)
    masks = list(read_keep(TryOnConfig(keep=tmp_path / name), clip).masks())
    assert np.array_equal(masks, (frames[..., 0] > 0) & (frames[..., 3] > 0))


def test_an_animated_webp_keeps_its_timing(tmp_path):
    first, *rest = (Image.new("RGB", (32, 48), (level,) * 3) for level in (10, 100, 200))
    first.save(tmp_path / "a.webp", save_all=True, append_images=rest, duration=[40, 200, 70], lossless=True)
    result = rewritten(open_clip(str(tmp_path / "a.webp")), tmp_path)
    assert [frame.mean() for frame in result.frames()] == pytest.approx([10, 100, 200], abs=1)
    assert [result.seconds(frame) for frame in range(4)] == pytest.approx([0, 0.04, 0.24, 0.31])
    (tmp_path / "a.webp").write_bytes((tmp_path / "a.webp").read_bytes()[:-20])
    with pytest.raises(UserError, match="file is incomplete"):
        open_clip(str(tmp_path / "a.webp"))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mpg", "libx264"), ("a.vob", "mpeg2video"), ("a.h264", "libx264"), ("a.m2v", "mpeg2video")]
)
def test_a_stream_that_leaves_stamps_out_gives_every_frame(tmp_path, name, codec):
    pictures = [np.full((32, 48, 3), 4 * frame, np.uint8) for frame in range(60)]
    result = rewritten(open_clip(encode(tmp_path / name, pictures, codec, options={"bf": "2"})), tmp_path)
    assert [frame.mean() for frame in result.frames()] == pytest.approx(range(0, 240, 4), abs=3)
    assert [result.seconds(frame) for frame in range(61)] == pytest.approx(np.arange(61) / 25, abs=1e-3)


@pytest.mark.parametrize(
    ("stored", "aspect"), [((48, 64), Fraction(4, 3)), ((32, 64), Fraction(2)), ((64, 48), Fraction(3, 4))]
)
def test_anamorphic_pixels_become_square_and_what_was_made_from_them_still_fits(tmp_path, stored, aspect):
    picture = np.zeros((*stored[::-1], 3), np.uint8)
    picture[: stored[1] // 2, : stored[0] // 2] = 255
    clip = open_clip(encode(tmp_path / "a.mp4", [picture], sample_aspect_ratio=aspect))
    quarter = np.zeros((64, 64), bool)
    quarter[:32, :32] = True
    assert np.array_equal(next(rewritten(clip, tmp_path).masks()), quarter)

    body = np.tile([stored[0] / 2, stored[1] / 2, 1], 18).tolist()
    poses = [{"canvas_width": stored[0], "canvas_height": stored[1], "people": [{"pose_keypoints_2d": body}]}]
    mask_video = encode(tmp_path / "mask.mp4", [picture])
    config = TryOnConfig(poses=poses, still={0: picture}, keep=picture[..., 0] > 0, region=mask_video)
    check_inputs(clip, config)
    assert np.array_equal(next(read_region(config, clip).masks()), quarter)
    np.testing.assert_allclose(keypoints.fit(poses, clip.size, 1, clip.stored_size)[0][0, 0], (32, 32, 1))


@pytest.mark.parametrize("top_first", [True, False])
@pytest.mark.parametrize(("name", "codec"), [("a.ts", "libx264"), ("a.mp4", "libx264"), ("a.mkv", "mpeg2video")])
def test_an_interlaced_frame_is_whole_and_shows_its_first_field(tmp_path, name, codec, top_first):
    def bar(field):
        picture = np.zeros((64, 320, 3), np.uint8)
        picture[:, 4 * field : 4 * field + 16] = 255
        return picture

    graph = av.filter.Graph()
    source = graph.add_buffer(width=320, height=64, format="yuv420p", time_base=Fraction(1, 10))
    graph.link_nodes(source, graph.add("setfield", "tff" if top_first else "bff"), graph.add("buffersink")).configure()
    with av.open(tmp_path / name, "w") as output:
        stream = output.add_stream(codec, 10, {"flags": "+ildct+ilme", "g": "6", "qmax": "4"}, width=320, height=64)
        for number in range(36):
            woven = bar(2 * number)
            woven[int(top_first) :: 2] = bar(2 * number + 1)[int(top_first) :: 2]
            frame = av.VideoFrame.from_ndarray(woven).reformat(format="yuv420p")
            frame.pts = number
            graph.push(frame)
            output.mux(stream.encode(graph.pull()))
        output.mux(stream.encode(None))
    clip = open_clip(str(tmp_path / name))
    frames = list(clip.frames())
    assert len(frames) == 36
    for number in (0, 17, 30, 35):
        assert np.abs(frames[number].astype(int) - bar(2 * number)).mean() < 1.5  # a combed one is 3.2 away
        assert np.array_equal(clip.frame(number), frames[number])
