"""boomvvt demo: the mask-free route, on the miniature models and a take that they were not trained on."""

import json
from argparse import Namespace
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..config import Route, TryOnConfig
from ..geometry import Array, resize
from ..host import startup
from ..media.clip import open_clip
from ..media.destinations import check_replaceable, check_video_path
from ..media.writer import write_frames
from ..miniature.metrics import garment_error
from ..miniature.scene_files import save_take
from ..miniature.world import RATE, SIZE, UNSEEN, numbered, product_photo
from ..pipeline.try_on import TryOnPipeline
from .terminal import Bars, say

SCENE = 14  # of the proof's 50: it has a post, and about the median error
ZOOM = 3


def run(options: Namespace) -> None:
    check_video_path(options.output)
    check_replaceable(options.output, options.overwrite)
    take, top = numbered(UNSEEN, SCENE)
    with TemporaryDirectory() as folder:
        files = save_take(take, top, Path(folder) / "take")
        result = Path(folder) / "result.mp4"
        startup.start(cpu=True)
        with closing(Bars()) as progress:
            pipeline = TryOnPipeline.from_preset("tiny", progress=progress, cache_dir=Path(folder) / "cache")
            config = TryOnConfig(poses=files.poses, region="pose", route=Route.MASK_FREE)
            pipeline(files.clip, files.garment, config).save(result)
        before, after = (dict(enumerate(open_clip(str(path)).frames())) for path in (files.clip, result))
    rows = [_beside(before[frame], product_photo(top), after[frame]) for frame in before]
    write_frames(rows, RATE, options.output, marked=True)
    say("Left: the source. Middle: the garment's photo. Right: the miniature model's try-on.")
    errors = {"garment_error": garment_error(after, take, top), "source_error": garment_error(before, take, top)}
    print(json.dumps({"output": str(options.output)} | {name: round(error, 2) for name, error in errors.items()}))


def _beside(before: Array, photo: Array, after: Array) -> Array:
    margin = (SIZE[1] - len(photo)) // 2
    row = np.hstack([before, np.pad(photo, ((margin, margin), (0, 0), (0, 0)), constant_values=255), after])
    return resize(row, (ZOOM * row.shape[1], ZOOM * row.shape[0]))
