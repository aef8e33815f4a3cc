"""The MP4 that is composited and encoded while later windows are sampled."""

import errno
import gc
import threading
from dataclasses import replace

import av
import pytest

from boomvvt_core.config import TryOnConfig
from boomvvt_core.media import writer
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.encoders import H264
from boomvvt_core.media.marks import read_mark
from boomvvt_core.miniature.mannequin import LONG_SKIRT, Scene
from boomvvt_core.models.base import LatentGeometry, WindowSpec
from boomvvt_core.pipeline import early_video
from boomvvt_core.pipeline.try_on import TryOnPipeline
from support.scenes import keyframes_of, truly_dressed
from support.stand_ins import ReplayBackbone

SCENE = Scene((96, 128), frames=40)
SPEC = WindowSpec(LatentGeometry(frame_stride=4, size_multiple=16), length=17, overlap=5, largest_area=96 * 128)
CONFIG = TryOnConfig(region="pose", grow=0.1)
PATIENCE = 60  # seconds


class Backbone(ReplayBackbone):
    """Its picture depends on the seed. `meanwhile` is called again and again in each window, until it says True."""

    def __init__(self, clip, meanwhile):
        super().__init__([picture[..., ::-1] for picture in clip.frames()].__getitem__, SPEC)
        self.meanwhile = meanwhile

    def cache_key(self, config):
        return "the same in every job"

    def sample(self, request, prompt, seed, config, on_step):
        for _ in range(100 * PATIENCE):
            on_step(0, 1)
            if self.meanwhile(request):
                return super().sample(request, prompt, seed, config, on_step) // 2 + seed % 100
            threading.Event().wait(0.01)
        raise TimeoutError


@pytest.fixture
def job(tmp_path):
    keyframes = truly_dressed(keyframes_of(SCENE, tmp_path, window=17), SCENE, LONG_SKIRT)

    def run(config=CONFIG, meanwhile=lambda request: True, encode=True, folder="work"):
        pipeline = TryOnPipeline(None, Backbone(keyframes.clip, meanwhile), cache_dir=tmp_path / folder)
        render = pipeline.sample_video(keyframes, pipeline.measure_edit_area(keyframes, config), config, encode)
        return pipeline.composite(render, config)

    return run


@pytest.fixture
def encoded(monkeypatch):
    """The stamp of each frame that goes into an encoder."""
    stamps = []
    write = H264.write

    def noting(self, picture, stamp, duration):
        stamps.append(stamp)
        write(self, picture, stamp, duration)

    monkeypatch.setattr(H264, "write", noting)
    return stamps


def saved(result, folder):
    result.save(folder / "result.mp4")
    return (folder / "result.mp4").read_bytes()


def packets_of(path):
    with av.open(path) as container:
        packets = [(each.stream.index, each.pts, each.dts, each.duration, bytes(each)) for each in container.demux()]
        return packets, [stream.duration for stream in container.streams]


def test_all_before_a_window_is_encoded_while_it_is_sampled_and_never_again(job, encoded, tmp_path):
    result = job(meanwhile=lambda request: len(encoded) == request.frames[len(request.overlap)])
    assert len(result.render.windows) == 3
    early = saved(result, tmp_path)
    assert len(encoded) == SCENE.frames
    assert early == saved(job(encode=False), tmp_path)


@pytest.mark.parametrize(("redo", "is_cached"), [({1: 7}, True), ({1: 7, 2: 7}, False), ({2: 7, 3: 8}, True)])
def test_a_redone_window_fades_as_it_does_afterwards(job, tmp_path, redo, is_cached):
    if is_cached:
        job()
    config = replace(CONFIG, redo=redo)
    result = job(config)
    assert any(sampled.fades_into for sampled in result.render.windows)
    assert saved(result, tmp_path) == saved(job(config, encode=False), tmp_path)


def test_other_settings_are_composited_afresh(job, tmp_path):
    result = job()
    tighter = TryOnPipeline().composite(result.render, replace(CONFIG, grow=0))
    assert saved(tighter, tmp_path) != saved(result, tmp_path)


def test_it_goes_with_its_result(job, tmp_path):
    gc.disable()
    try:
        result = job()
        assert list(tmp_path.glob("work/job-*/*.mp4"))
        del result
        assert not list(tmp_path.glob("work/job-*/*.mp4"))
    finally:
        gc.enable()


def test_a_cancelled_job_leaves_no_file_and_resumes(job, encoded, tmp_path):
    def cancel_in_the_second(request):
        if len(request.overlap) and encoded:
            raise KeyboardInterrupt
        return not len(request.overlap)

    with pytest.raises(KeyboardInterrupt) as cancelled:  # which keeps the job's folder alive
        job(meanwhile=cancel_in_the_second)
    assert cancelled.traceback
    assert not [*tmp_path.glob("work/job-*/*.partial"), *tmp_path.glob("work/job-*/*.mp4")]
    sampled = []
    resumed = job(meanwhile=lambda request: not sampled.append(request))
    assert len(sampled) == 2
    assert saved(resumed, tmp_path) == saved(job(encode=False, folder="other"), tmp_path)


def test_no_room_for_it_in_the_cache_costs_only_time(job, tmp_path, monkeypatch):
    def filling_the_disk(clip, frames, path):
        def until_full():
            yield next(frames)
            raise OSError(errno.ENOSPC, "No space left on device")

        writer.write_like(clip, until_full(), path)

    monkeypatch.setattr(early_video, "write_like", filling_the_disk)
    assert saved(job(), tmp_path) == saved(job(encode=False), tmp_path)


@pytest.mark.parametrize("name", ["audio_starts_late.mp4", "vfr.mp4", "joined.mkv", "second_track_default.mp4"])
def test_a_labelled_copy_has_the_same_packets(samples, tmp_path, name):
    whole = open_clip(str(samples / "awkward" / name))
    for clip in (whole, whole.part(range(len(whole) // 3, len(whole) * 2 // 3 + 1))):
        writer.write_like(clip, clip.frames(), tmp_path / "plain.mp4")
        writer.write_copy(clip, tmp_path / "plain.mp4", tmp_path / "copy.mp4", "a label")
        assert packets_of(tmp_path / "copy.mp4") == packets_of(tmp_path / "plain.mp4")
        assert read_mark(tmp_path / "copy.mp4") == replace(read_mark(tmp_path / "plain.mp4"), label="a label")
