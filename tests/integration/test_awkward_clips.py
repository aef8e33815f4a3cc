"""Each awkward sample clip, through the whole of `try-on`."""

import json

import numpy as np
import pytest

from boomvvt_core.media.clip import open_clip
from support.clips import beep_time, flash_time
from support.command import boomvvt, refusal

PATCHES = [(200, 30, 30), (30, 180, 60), (128, 128, 128)]


def job(samples, name, folder, frames):
    """Only the first few frames have the person, which keeps the sampling short."""
    entries = json.loads((samples / "awkward" / "pose_60_frames.json").read_bytes())[:3]
    entries += [entries[0] | {"people": []}] * frames
    (folder / "poses.json").write_text(json.dumps(entries[:frames]))
    inputs = samples / "awkward" / name, samples / "awkward" / "garment_cmyk.jpg", "--poses", folder / "poses.json"
    return "try-on", *inputs, "--models=tiny", "--region=pose", "--steps=1", "-o", folder / "試着 (final) 100%.mp4"


@pytest.mark.parametrize(
    ("name", "frames", "flash", "beep"),
    [
        ("base_30fps_audio.mp4", 60, 1, 1),
        ("no_audio.mp4", 60, 1, None),
        ("fps_29.97.mp4", 60, 1, 1),
        ("fps_60.mp4", 120, 1, 1),
        ("phone_rotate90.mp4", 60, 1, 1),
        ("vfr.mp4", 40, 1, 1),
        ("audio_starts_late.mp4", 60, 1, 1),
        ("hevc_10bit_hlg.mov", 60, 1, 1),
        ("odd_241x321_444.mp4", 60, 1, 1),
        ("odd_241x321_420.webm", 60, 1, None),
        ("trimmed_editlist.mp4", 45, 0.5, 0.5),
        ("display_p3.mov", 60, 1, None),
        ("one_frame.mp4", 1, None, None),
        ("three_frames.mp4", 3, None, None),
    ],
)
def test_picture_timing_and_sound_are_the_sources(samples, tmp_path, renders, name, frames, flash, beep):
    arguments = job(samples, name, tmp_path, frames)
    assert boomvvt(*arguments)[0] == 0
    source = renders[0].clip
    result = open_clip(str(arguments[-1]))
    assert (len(result), result.size) == (frames, (242, 322) if "odd" in name else (240, 320))
    times = [[clip.seconds(frame) for frame in range(frames + 1)] for clip in (source, result)]
    assert times[0] == pytest.approx(times[1], abs=1e-4)
    np.testing.assert_allclose(result.frame(frames - 1)[[16, 48, 80], 16], PATCHES, atol=12 if "hlg" in name else 8)
    assert len(renders[0].area.envelopes) == 1
    assert np.abs(result.frame(0)[:320, :240].astype(int) - source.frame(0)[:320, :240]).max() > 50
    with result.open() as container:
        assert len(container.streams.audio) == bool(beep)
    assert not flash or flash_time(result) == pytest.approx(flash, abs=0.02)
    assert not beep or beep_time(result.source) == pytest.approx(beep, abs=0.02)


@pytest.mark.parametrize("name", ["truncated_faststart.mp4", "truncated_no_index.mp4"])
def test_truncated_file_is_refused(samples, tmp_path, name):
    assert "the file is incomplete" in refusal(*job(samples, name, tmp_path, 60))
