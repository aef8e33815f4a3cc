"""How much the garment jumps between windows, for a model that cannot continue from finished frames.

python -m benchmarks.seams SAMPLES OUTPUT

docs/models.md has the method. OUTPUT gets the frames on each side of a seam: cut above, and joined below.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.known_answers import write_lossless
from benchmarks.known_cases import footage, largest_pieces, source_and_result
from boomvvt_core.config import TryOnConfig
from boomvvt_core.geometry import Array
from boomvvt_core.masks.join import EASED_OVER
from boomvvt_core.masks.ops import changed, erode, grow
from boomvvt_core.models.base import WindowSpec
from boomvvt_core.models.bernini.spec import WINDOW
from boomvvt_core.pipeline.try_on import TryOnPipeline
from tests.support.own_takes import OwnTakes, jumps
from tests.support.stand_ins import ReplayEditor

FRAMES = 65
LENGTH = 25  # of a window, so that a short clip has two seams
SHIFT = 3  # pixels, of a frame 832 high
TINT = 6  # levels
PUBLISHED = {  # the clip that has its keypoints, the frame of that at which it begins, and its category
    "jeans_patchwork": ("jeans_bag_cut", 20, "lower"),
    "dance_hoodie": ("dance_hoodie", 0, "upper"),
}
JOINS = {
    "cut": replace(WINDOW, length=LENGTH - 4, overlap=0),
    "as for Wan-Animate": replace(WINDOW, length=LENGTH, redraws_overlap=False),
    "joined": replace(WINDOW, length=LENGTH),
}


def measure(samples: Path, name: str, output: Path) -> None:
    clip, start, category = PUBLISHED[name]
    source, answers = source_and_result(samples, name, range(FRAMES))
    poses = footage(samples, f"clips/{clip}", range(start, start + FRAMES))[1]
    nothing = np.zeros(source.shape[1:3], bool)
    cloth = np.array(
        [largest_pieces(erode(grow(changed(*pair, nothing), 5), 8)) for pair in zip(source, answers, strict=True)]
    )

    def job(spec: WindowSpec, shift: float, tint: float) -> tuple[Array, list[int]]:
        config = TryOnConfig(poses=poses, category=category, region="pose", check_stills=False)
        models = ReplayEditor(answers.__getitem__, (880, 1184)), OwnTakes(answers, cloth, spec, shift, tint)
        with TemporaryDirectory() as folder:
            write_lossless(source, Path(folder) / "source.mkv")
            result = TryOnPipeline(*models, cache_dir=folder)(Path(folder) / "source.mkv", answers[0], config)
            return np.array(list(result.frames())), [each.window.new.start for each in result.render.windows[1:]]

    shift = SHIFT * source.shape[1] / 832
    one_take, _ = job(replace(WINDOW, splits_at_turns=False), shift, TINT)
    usual = jumps(one_take, answers, cloth)
    rows = []
    for join, spec in JOINS.items():
        frames, seams = job(spec, shift, TINT)
        ratios = jumps(frames, answers, cloth)[1:] / usual[1:]
        figures = {
            "at_the_seam": np.mean([ratios[seam - 1] for seam in seams]),
            "worst_frame": ratios.max(),
        }
        print(json.dumps({"clip": name, "join": join, "seams": seams} | {k: round(v, 2) for k, v in figures.items()}))
        rows.append(np.hstack(frames[[seams[0] - 1, seams[0], seams[0] + EASED_OVER // 2]]))
    Image.fromarray(np.vstack([rows[0], rows[-1]])).save(output / f"{name}.png")


if __name__ == "__main__":
    for each in PUBLISHED:
        Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
        measure(Path(sys.argv[1]), each, Path(sys.argv[2]))
