"""What a job will write, tried and sized before any of it is paid for."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..cache.disk import bytes_in, cap_in_bytes
from ..config import TryOnConfig
from ..errors import UserError
from ..media.clip import Clip
from ..media.destinations import check_parent, check_video_path, is_master
from ..media.writer import check_writable
from ..messages import listed

Files = Mapping[str, Path]  # by the keys of BYTES
# For a pixel of a frame: in the usual form, and as ProRes. A video's allow for some grain.
BYTES = {"video": (0.04, 0.6), "matte": (0.005, 0.07), "side_by_side": (0.08, 0.08), "layer": (0.3, 0.3)}
CACHED_BYTES = 1  # for a sampled pixel


def as_files(outputs: Mapping[str, Any]) -> Files:
    for kind in outputs.keys() - BYTES.keys():
        raise UserError(f"'{kind}' is not one of the outputs: {listed(BYTES)}.")
    files = {kind: Path(path) for kind, path in outputs.items()}
    for kind, path in files.items():
        check_file(kind, path)
    return files


def check_file(kind: str, path: Path) -> None:
    if is_frames(kind, path):
        check_parent(path)
    else:
        check_video_path(path, may_be_master=kind != "side_by_side")


def is_frames(kind: str, path: Path) -> bool:
    return kind == "layer" and not is_master(path)


def written_clip(clip: Clip, config: TryOnConfig) -> Clip:
    return clip.untrimmed if config.keeps_the_rest else clip


def writers_of(files: Files) -> set[bool]:
    """Whether each is a master's, of those that carry sound. A result whose name is not known yet is an MP4."""
    return {is_master(files[kind]) for kind in ("video", "side_by_side") if kind in files} if files else {False}


def try_writers(clip: Clip, files: Files) -> None:
    for as_master in writers_of(files):
        check_writable(clip, as_master)


def room_for_files(clip: Clip, files: Files) -> list[tuple[Path, float]]:
    pixels = len(clip) * math.prod(clip.size)
    return [(path.parent, pixels * BYTES[kind][is_master(path)]) for kind, path in files.items()]


def room_for_cache(folder: Path, jobs: Sequence[Sequence[tuple[Clip, TryOnConfig]]]) -> tuple[Path, float]:
    """One job's windows are held at a time, and earlier ones stay up to the cap. All jobs' stills wait at once."""
    sizes = [sum(len(clip) * config.megapixels * 1e6 * CACHED_BYTES for clip, config in job) for job in jobs]
    sources = {clip.source for job in jobs for clip, _ in job if isinstance(clip.source, str)}
    lacking = sum(sizes) - sum(bytes_in(folder, Path(source)) for source in sources)
    windows = max(min(lacking, max(sizes) + max(cap_in_bytes() - bytes_in(folder), 0)), 0)
    stills = sum((len(clip) // config.window + 2) * 3 * math.prod(clip.size) for job in jobs for clip, config in job)
    return folder, windows + stills
