"""The time and RAM of a guided job outside its networks, against a plain transcode and against its own length."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import psutil
import torch

from ..category import Category
from ..host import startup
from ..kept.store import Store
from ..keyframes.garment import Garment
from ..media.clip import Clip, open_clip
from ..media.timeline import picture_stream
from ..pose import keypoints
from ..pose.keypoints import Crowd, Entries
from ..progress import Progress
from .meters import Peak, Stopwatch, in_new_process, now, ram_in_use


def measure(
    clip: Clip, entries: Entries, categories: Sequence[Category], times: int, folder: Path, progress: Progress
) -> dict[str, Any]:
    """The longer job is the first category's, on the same clip played `times` over."""
    crowd, jobs = keypoints.fit(entries, clip.size, len(clip)), {}
    progress("Transcoding the clip", 0, 1)
    plain = transcode(clip, folder / "transcoded.mp4")

    def job(name: str, path: str, category: Category, played: int) -> dict[str, Any]:
        progress(f"Timing a job without its networks: {name}", 0, 1)
        figures = in_new_process(idle_job, path, crowd * played, category, folder)
        jobs[name] = figures | {"to_transcode": figures["seconds"] / plain / played}
        return figures

    first, *_ = [job(category.value, str(clip.source), category, 1) for category in categories]
    figures = {"clip": clip.name, "size": clip.size, "frames": len(clip), "cores": _cores()}
    if times > 1:
        long = job(f"{categories[0]}, {times} times as long", str(repeated(clip, times, folder)), categories[0], times)
        ratios = {"time": long["seconds"] / first["seconds"], "ram": long["ram_gib"] / first["ram_gib"]}
        figures["longer"] = {"times": times} | ratios
    return figures | {"transcode_seconds": plain, "jobs": jobs}


def transcode(clip: Clip, path: Path) -> float:
    """Seconds to decode and to encode as H.264, with PyAV's defaults and no conversion to RGB."""
    start = now()
    with clip.open() as source, av.open(path, "w") as output:
        stream, written = picture_stream(source, clip.name), output.add_stream("libx264", rate=clip.rate)
        written.width, written.height = stream.width // 2 * 2, stream.height // 2 * 2
        written.codec_context.time_base = clip.time_base
        for frame in source.decode(stream):
            frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder would copy the source's choices
            output.mux(written.encode(frame))
        output.mux(written.encode(None))
    return now() - start


def repeated(clip: Clip, times: int, folder: Path) -> Path:
    """The same packets again and again, so that each frame is as hard to decode as it was."""
    path = folder / f"longer{Path(clip.name).suffix}"
    with clip.open() as first, av.open(path, "w") as output:
        copy = output.add_stream_from_template(picture_stream(first, clip.name))
        for turn in range(times):
            with clip.open() as source:
                later = turn * (clip.end - clip.stamps[0])
                for packet in source.demux(picture_stream(source, clip.name)):
                    if packet.pts is not None:
                        packet.pts, packet.dts = packet.pts + later, None if packet.dts is None else packet.dts + later
                        packet.stream = copy
                        output.mux(packet)
    return path


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


@torch.inference_mode()
def idle_job(path: str, crowd: Crowd, category: Category, folder: Path) -> dict[str, Any]:
    """Every stage of `try-on`, for the category's largest garment, with nothing kept. Imports are not timed."""
    startup.start(cpu=True)
    from ..pipeline import areas, dressing, exports, keyframes, people, regions, sampling
    from . import idle

    image_models, video_models, sam, stage = idle.image_models(), idle.video_models(), idle.IdleSam(), Stopwatch()
    with TemporaryDirectory(dir=folder) as work, Peak(ram_in_use) as ram:
        store = Store(Path(work))
        with stage("people"):
            clip = open_clip(path)
            subject = people.find_subject(clip, people.detect_people(clip, idle.IdleDWPose(iter(crowd)), store=store))
        with stage("region"):
            region = regions.region_from_sam(clip, subject, category, sam, store=store)
        with stage("keyframes"):
            chosen = keyframes.choose_keyframes(clip, subject, region, category, keyframes.Choice())
            garment, how = Garment(clip.frame(0)), dressing.Dressing(distillation_merged=True)
            dressed = dressing.dress_keyframes(chosen, garment, image_models, how, store)
            areas.measured_area(dressed, sam, store=store)
        with stage("windows"):
            sampler = sampling.VideoSampler(video_models, sampling.Sampling(distillation_merged=True))
            render = sampler.run(dressed, areas.assumed_area(dressed), store)
        with stage("result"):
            exports.write_video(render, Path(work) / "result.mp4")
        store.finish()
    return {"seconds": sum(stage.seconds.values()), "stages": dict(stage.seconds), "ram_gib": ram.gib}
