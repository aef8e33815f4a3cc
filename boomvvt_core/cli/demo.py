"""boomvvt demo: the mask-free route, on the miniature models and a take that they were not trained on."""

import json
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..geometry import Array, resize
from ..host.processes import Team
from ..media.clip import open_clip
from ..media.writer import write_frames
from ..miniature.errors import garment_error
from ..miniature.files import save_take
from ..miniature.world import RATE, SIZE, UNSEEN, numbered, product_photo
from . import try_on
from .arguments import build_parser
from .outputs import check_writable
from .terminal import say

SCENE = 14  # of the proof's 50: it has a post, and about the median error
ZOOM = 3


def run(options: Namespace) -> None:
    check_writable(options.output)
    take, top = numbered(UNSEEN, SCENE)
    with TemporaryDirectory() as folder:
        files, result = save_take(take, top, Path(folder) / "take"), Path(folder) / "result.mp4"
        job = ["try-on", str(files.clip), str(files.garment), f"--output={result}", f"--poses={files.poses}"]
        job += ["--route=mask-free", "--region=pose", "--models=tiny"]
        try_on.make(build_parser().parse_args(job), Team(), cpu=True, work_folder=Path(folder) / "work")
        before, after = (dict(enumerate(open_clip(str(path)).frames())) for path in (files.clip, result))
    write_frames([_beside(before[frame], product_photo(top), after[frame]) for frame in before], RATE, options.output)
    say("Left: the source. Middle: the garment's photo. Right: the miniature model's try-on.")
    errors = {"garment_error": garment_error(after, take, top), "source_error": garment_error(before, take, top)}
    print(json.dumps({"output": str(options.output)} | {name: round(error, 2) for name, error in errors.items()}))


def _beside(before: Array, photo: Array, after: Array) -> Array:
    margin = (SIZE[1] - len(photo)) // 2
    row = np.hstack([before, np.pad(photo, ((margin, margin), (0, 0), (0, 0)), constant_values=255), after])
    return resize(row, (ZOOM * row.shape[1], ZOOM * row.shape[0]))
