"""What users call, timed against a transcode: `python -m benchmarks.entry_points CLIP POSES GARMENT`.

The networks are the miniature set and the region is the pose's, so nearly all the time is the pack's own.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import av
import cv2
import psutil

from boomvvt_core.bench.meters import Peak, ram_in_use
from boomvvt_core.bench.overhead import transcode
from boomvvt_core.geometry import Array, Box, resize
from boomvvt_core.host import startup
from boomvvt_core.media.clip import Clip, open_clip
from boomvvt_core.media.encoders import H264
from boomvvt_core.miniature.proof_graph import Graph
from boomvvt_core.miniature.server import event, serving, until
from boomvvt_core.miniature.workflows import LOADER
from boomvvt_core.models.instruction import PROMPT
from boomvvt_core.pose.keypoints import HIPS, SHOULDERS, Crowd, fit, read_entries, to_entries

BOOMVVT = [sys.executable, "-P", "-m", "boomvvt_core"]
SHORT_SIDES = {"480p": 480, "1080p": 1080, "4K": 2160}
GARMENTS = 3  # in the catalogue
AN_HOUR = 3600
PROGRAM = """
import sys
from boomvvt_core import TryOnConfig, TryOnPipeline

clip, garment, poses, result = sys.argv[1:]
config = TryOnConfig(poses=poses, region="pose", check_stills=False)
TryOnPipeline.from_preset("tiny")(clip, garment, config, {"video": result}).save(result)
"""


@dataclass(frozen=True)
class Case:
    folder: Path
    clip: Path
    generated: Path  # the clip, with the torso in other colours
    poses: Path
    garment: Path

    @property
    def person(self) -> list[Any]:
        return ["--poses", self.poses, "--region=pose"]

    @property
    def tiny(self) -> list[Any]:
        return [*self.person, "--models=tiny", "--no-check-stills"]


def write_case(source: Clip, crowd: Crowd, garment: Path, short_side: int, seconds: float, folder: Path) -> Case:
    """The source at that size, played back and forth for that long."""
    scale = short_side / min(source.size)
    width, height = (2 * round(side * scale / 2) for side in source.size)
    count = round(seconds * source.rate)
    pictures = list(source.frames(range(min(count, len(source)))))
    order = [*range(len(pictures)), *reversed(range(len(pictures)))]
    frames = [order[index % len(order)] for index in range(count)]
    case = Case(folder, folder / "clip.mp4", folder / "generated.mp4", folder / "poses.json", garment)
    factors = width / source.size[0], height / source.size[1], 1
    case.poses.write_text(json.dumps(to_entries([crowd[frame] * factors for frame in frames], (width, height))))

    def write(path: Path, change: Callable[[int], Array]) -> None:
        with av.open(path, "w") as output:
            encoder = H264(output, (width, height), source.rate, 1 / source.rate)
            for stamp, frame in enumerate(frames):
                encoder.write(resize(change(frame), (width, height)), stamp, 1)
            encoder.encode(None)

    def recoloured(frame: int) -> Array:
        picture = pictures[frame].copy()
        for person in crowd[frame][:1]:
            torso = Box.around(person[[*SHOULDERS, *HIPS], :2]).clipped(source.size).slices
            picture[torso] = picture[torso][..., ::-1] // 2 + 60
        return picture

    write(case.clip, pictures.__getitem__)
    write(case.generated, recoloured)
    return case


def measured(command: Sequence[Any]) -> dict[str, float]:
    """From an empty cache. Starting Python and importing are part of what a user waits for."""
    with TemporaryDirectory() as user:
        before = psutil.Process().cpu_times()
        start = time.perf_counter()
        with Peak(_childrens_ram) as ram:
            ended = subprocess.run(command, capture_output=True, text=True, env=_own_comfyui(Path(user)))
        if ended.returncode:
            sys.exit(ended.stderr)
        after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"seconds": time.perf_counter() - start, "cpu_seconds": cpu, "ram_gib": ram.gib}


def command_line(case: Case) -> dict[str, float]:
    return measured([*BOOMVVT, "try-on", case.clip, case.garment, *case.tiny, "-o", case.folder / "try-on.mp4"])


def python(case: Case) -> dict[str, float]:
    return measured([sys.executable, "-P", "-c", PROGRAM, case.clip, case.garment, case.poses, case.folder / "api.mp4"])


def composite(case: Case) -> dict[str, float]:
    return measured([*BOOMVVT, "composite", case.clip, case.generated, *case.person, "-o", case.folder / "pasted.mp4"])


def report(case: Case) -> dict[str, float]:
    return measured([*BOOMVVT, "report", case.clip, case.generated, *case.person, "-o", case.folder / "r.html"])


def catalogue(case: Case) -> dict[str, float]:
    (photos := case.folder / "photos").mkdir()
    photo = cv2.imread(str(case.garment))
    assert photo is not None
    for number in range(GARMENTS):  # each in other colours, or the cache would give them all the first one's stills
        cv2.imwrite(str(photos / f"{number}.png"), photo[..., [(number + channel) % 3 for channel in range(3)]])
    return measured([*BOOMVVT, "try-on", case.clip, photos, *case.tiny, "-o", case.folder / "catalogue"])


def nodes(case: Case) -> dict[str, float]:
    """From Run to the saved video, on a server that has started already."""
    base = case.folder / "server"
    (base / "input").mkdir(parents=True)
    for file in (case.clip, case.garment):
        shutil.copy(file, base / "input")
    with serving([*BOOMVVT, "serve", "--models=tiny", f"--base-directory={base}"], base) as server:
        before = _childrens_cpu()
        start = time.perf_counter()
        with Peak(_childrens_ram) as ram:
            job = server.submit(_graph(case))
            ended = until(lambda: server.get(f"/history/{job}").get(job), AN_HOUR, every=0.5)
        if error := event(ended, "execution_error"):
            sys.exit(error["exception_message"])
        return {"seconds": time.perf_counter() - start, "cpu_seconds": _childrens_cpu() - before, "ram_gib": ram.gib}


def _graph(case: Case) -> dict[str, Any]:
    graph = Graph()
    add = graph.add

    def networks(kind: str) -> dict[str, Any]:
        parts = {"model": f"{kind} model", "clip": f"{kind} text encoder", "vae": "vae"}
        return {name: add(LOADER, part=part) for name, part in parts.items()} | {"distillation_merged": True}

    poses = {"__value__": read_entries(case.poses)}
    clip = {"video": add("LoadVideo", file=case.clip.name), "poses": poses, "category": "upper"}
    region = add("BoomVVTGarmentRegion", **clip, sam="none", stride=12)
    choice = {"method": "views", "count": 2, "frames": "", "area_weight": 0.2, "window": 65}
    stills = add(
        "BoomVVTKeyframeTryOn",
        **networks("image"),
        keyframes=add("BoomVVTKeyframes", **clip, region=region, **choice),
        garment=add("BoomVVTGarment", front=add("LoadImage", image=case.garment.name), description=""),
        **{"prompt": PROMPT, "seed": 0, "steps": 0, "check_stills": False},
    )
    video = add(
        "BoomVVTVideoSampler",
        **networks("video"),
        clip_vision=add(LOADER, part="clip vision"),
        keyframes=stills,
        **{"route": "auto", "seed": 0, "steps": 0, "megapixels": 0.52, "crop": True, "sam": "none"},
        clothes_only=False,
    )
    add("SaveVideo", video=video, filename_prefix="result", format="auto", codec="auto")
    return graph.nodes


def _own_comfyui(folder: Path) -> dict[str, str]:
    """The same code with another user folder, which is where the cache is."""
    for part in startup.require_comfyui().iterdir():
        if part.name == "folder_paths.py":
            shutil.copy(part, folder)
        elif part.name != "user":
            (folder / part.name).symlink_to(part)
    return os.environ | {"COMFYUI_PATH": str(folder)}


def _childrens_cpu() -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def _childrens_ram() -> int:
    with suppress(psutil.NoSuchProcess):
        return sum(map(ram_in_use, psutil.Process().children(recursive=True)))
    return 0


ENTRIES = {entry.__name__: entry for entry in (command_line, python, nodes, composite, report, catalogue)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clip", "poses", "garment"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--sizes", nargs="+", choices=SHORT_SIDES, default=list(SHORT_SIDES))
    parser.add_argument("--seconds", nargs="+", type=float, default=[2, 20])
    parser.add_argument("--entries", nargs="+", choices=ENTRIES, default=list(ENTRIES))
    options = parser.parse_args()
    source = open_clip(str(options.clip))
    crowd = fit(read_entries(options.poses), source.size, len(source))
    for size, seconds in product(options.sizes, options.seconds):
        with TemporaryDirectory() as folder:
            case = write_case(source, crowd, options.garment, SHORT_SIDES[size], seconds, Path(folder))
            plain = transcode(open_clip(str(case.clip)), case.folder / "transcoded.mp4")
            for name in ["transcode", *options.entries]:
                figures = ENTRIES[name](case) if name in ENTRIES else plain
                rounded = {key: round(value, 2) for key, value in figures.items()}
                print(json.dumps({"size": size, "clip_seconds": seconds, "entry": name} | rounded), flush=True)


if __name__ == "__main__":
    main()
