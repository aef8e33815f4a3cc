"""The time and RAM of a guided job outside its networks, against a plain transcode and against its own length."""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import psutil

from ..config import Category, TryOnConfig
from ..host import startup
from ..media.clip import Clip
from ..media.timeline import picture_stream
from ..pose import keypoints
from ..pose.keypoints import Crowd, Entries
from ..progress import Progress
from .meters import in_new_process, now
from .stages import timed_job


def measure(
    clip: Clip, entries: Entries, categories: Sequence[Category], times: int, folder: Path, progress: Progress
) -> dict[str, Any]:
    """The longer job is the first category's, on the same clip played `times` over."""
    crowd = keypoints.fit(entries, clip.size, len(clip))
    jobs = {}
    progress("Transcoding the clip", 0, 1)
    plain = transcode(clip, folder / "transcoded.mp4")

    def job(name: str, path: str, category: Category, played: int) -> dict[str, Any]:
        progress(f"Timing a job without its networks: {name}", 0, 1)
        figures = in_new_process(idle_job, path, crowd * played, category, folder)
        jobs[name] = figures | {
            "to_transcode": figures["seconds"] / plain["seconds"] / played,
            "cpu_to_transcode": figures["cpu_seconds"] / plain["cpu_seconds"] / played,
        }
        return figures

    first, *_ = [job(category.value, str(clip.source), category, 1) for category in categories]
    figures = {"clip": clip.name, "size": clip.size, "frames": len(clip), "cores": _cores()}
    if times > 1:
        long = job(f"{categories[0]}, {times} times as long", str(repeated(clip, times, folder)), categories[0], times)
        ratios = {"time": long["seconds"] / first["seconds"], "ram": long["ram_gib"] / first["ram_gib"]}
        figures["longer"] = {"times": times} | ratios
    return figures | {f"transcode_{name}": seconds for name, seconds in plain.items()} | {"jobs": jobs}


def transcode(clip: Clip, path: Path) -> dict[str, float]:
    """The time to decode and to encode as H.264, with PyAV's defaults and no conversion to RGB."""
    start = now()
    cpu = time.process_time()
    with clip.open() as source, av.open(path, "w") as output:
        stream = picture_stream(source, clip.name)
        written = output.add_stream("libx264", rate=clip.rate)
        written.width = stream.width // 2 * 2
        written.height = stream.height // 2 * 2
        written.codec_context.time_base = clip.time_base
        for frame in source.decode(stream):
            frame.pict_type = av.video.frame.PictureType.NONE  # or the encoder would copy the source's choices
            output.mux(written.encode(frame))
        output.mux(written.encode(None))
    return {"seconds": now() - start, "cpu_seconds": time.process_time() - cpu}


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
                        packet.pts = packet.pts + later
                        packet.dts = None if packet.dts is None else packet.dts + later
                        packet.stream = copy
                        output.mux(packet)
    return path


def _cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def idle_job(path: str, crowd: Crowd, category: Category, folder: Path) -> dict[str, Any]:
    """A whole job, for the category's largest garment, from an empty cache. Imports are not timed."""
    startup.start(cpu=True)
    from .idle import IdlePipeline

    with TemporaryDirectory(dir=folder) as work:
        pipeline = IdlePipeline(crowd, Path(work))
        return timed_job(pipeline, path, TryOnConfig(category=category), Path(work) / "result.mp4")
