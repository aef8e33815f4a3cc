"""What the plans of dry runs would cost: `python -m benchmarks.plans SAMPLES`. It needs no weights."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from boomvvt_core.bench.baselines import PAPER_KEYFRAMES, Shape
from boomvvt_core.config import DEFAULTS, Category, Quality, TryOnConfig
from boomvvt_core.geometry import Box, resize
from boomvvt_core.media.clip import Clip, open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.latents import GEOMETRY
from boomvvt_core.models.wan_animate.layout import GUIDED
from boomvvt_core.models.wan_animate.spec import step_flops
from boomvvt_core.pipeline.boxes import plan_view
from boomvvt_core.pipeline.keyframes import Keyframes
from boomvvt_core.pipeline.try_on import TryOnPipeline
from boomvvt_core.pose.keypoints import Crowd, fit, read_entries, to_entries

CATEGORIES = Category.UPPER, Category.LOWER, Category.FULL
PAPERS_WINDOW = 65
PAPERS_STEPS = 20
SHRUNK_TO = 384  # pixels high, for the clips that are made here. A plan depends on a clip's shape, and not its size


def whole_frames(clip: Clip, appended: int) -> float:
    """A step over the whole clip, in windows that share one frame."""
    spec = replace(window_spec_of(GUIDED), smallest_area=0)
    size = plan_view(Box.whole(clip.size), clip.size, DEFAULTS.megapixels, spec).size
    lengths = (min(len(clip) - start, PAPERS_WINDOW) for start in range(0, len(clip) - 1, PAPERS_WINDOW - 1))
    return sum(step_flops(Shape(GEOMETRY.padded_length(length), size, appended).tokens) for length in lengths)


def planned(pipeline: TryOnPipeline, keyframes: Keyframes, config: TryOnConfig) -> float:
    spec = pipeline.window_spec(keyframes.subject, config)
    return spec.steps * sum(
        step_flops(
            Shape((spec.geometry.padded_length(len(window.frames)) - 1) // spec.frame_step + 1, view.size).tokens
        )
        for window, view in pipeline.plan(keyframes, config).items()
    )


def replayed(clip: Clip, crowd: Crowd, times: list[float], rate: int, path: Path) -> tuple[Clip, TryOnConfig]:
    """At those times, in frames. One between two frames is their mean."""
    size = 2 * round(SHRUNK_TO * clip.size[0] / clip.size[1] / 2), SHRUNK_TO
    frames = [resize(picture, size) for picture in clip.frames()]
    write_frames([cv2.addWeighted(frames[int(t)], 0.5, frames[int(t + 0.5)], 0.5, 0) for t in times], rate, path)
    scale = np.array([*np.divide(size, clip.size), 1])
    poses = to_entries([crowd[int(time)] * scale for time in times], size)
    return open_clip(str(path)), TryOnConfig(poses=poses, region="pose")


def ratios(pipeline: TryOnPipeline, path: Path, poses: Path, folder: Path) -> Iterator[tuple[str, float]]:
    clip = open_clip(str(path))
    crowd = fit(read_entries(poses), clip.size, len(clip))
    once = list(map(float, range(len(clip))))
    at_30 = replayed(clip, crowd, once, 30, folder / f"{path.stem}-30.mp4")
    at_60 = replayed(clip, crowd, [half / 2 for half in range(2 * len(clip) - 1)], 60, folder / f"{path.stem}-60.mp4")
    longer = replayed(clip, crowd, [*once, *once[::-1]] * 5, 30, folder / f"{path.stem}-long.mp4")
    for category in CATEGORIES:
        config = TryOnConfig(category=category, poses=poses, region="pose")
        keyframes = pipeline.analyse(clip, config)
        ours = planned(pipeline, keyframes, config)
        steps = pipeline.window_spec(keyframes.subject, config).steps
        yield "to the paper", ours / (PAPERS_STEPS * whole_frames(clip, PAPER_KEYFRAMES))
        yield "to stock, at equal steps", ours / (steps * whole_frames(clip, 0))
        yield "a draft, to standard", planned(pipeline, keyframes, replace(config, quality=Quality.DRAFT)) / ours
        slow, fast, long = (
            pipeline.analyse(each, replace(given, category=category)) for each, given in (at_30, at_60, longer)
        )
        yield "60 frames a second, to 30", planned(pipeline, fast, config) / planned(pipeline, slow, config)
        stills = [len(pipeline.choose_stills(each, config).stills) for each in (long, slow)]
        yield "stills for ten times the take", stills[0] / stills[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="a folder with clips/NAME.mp4 and poses/NAME.json")
    samples = parser.parse_args().samples
    found = defaultdict(list)
    with TemporaryDirectory() as folder:
        pipeline = TryOnPipeline.from_preset(cache_dir=folder)
        for path in sorted((samples / "clips").glob("*.mp4")):
            for name, ratio in ratios(pipeline, path, samples / "poses" / f"{path.stem}.json", Path(folder)):
                found[name].append(round(ratio, 3))
    for name, values in found.items():
        print(json.dumps({"measure": name, "median": round(median(values), 3), "worst": max(values), "jobs": values}))


if __name__ == "__main__":
    main()
