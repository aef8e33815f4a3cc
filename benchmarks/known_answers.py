"""What the pipeline makes of a model that is right about the garment and has a real model's other faults.

python -m benchmarks.known_answers SAMPLES OUTPUT [CASE ...] [--region pose]

docs/picture.md has the method. OUTPUT gets a sheet for each case: source, model, matte and result.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from benchmarks.known_cases import CASES, Case
from boomvvt_core.config import TryOnConfig
from boomvvt_core.flow import places_in, warped
from boomvvt_core.geometry import Array
from boomvvt_core.masks.grain import LUMA, fine_detail
from boomvvt_core.media.clip import open_clip
from boomvvt_core.models.wan_animate.controls import window_spec_of
from boomvvt_core.models.wan_animate.layout import GUIDED
from boomvvt_core.pipeline.try_on import TryOnPipeline
from tests.support.flawed import flawed
from tests.support.stand_ins import ReplayBackbone, ReplayEditor

LONG = 8  # frames, in a case whose frames follow one another
WINDOW = 9  # frames, so that a long case has a seam, and a window with no still of its own


def measure(case: Case, region: str, folder: Path) -> dict[str, float]:
    folder.mkdir(parents=True, exist_ok=True)
    write_lossless(case.source, folder / "source.mkv")
    clip = open_clip(str(folder / "source.mkv"))
    config = TryOnConfig(poses=case.poses, category=case.category, region=region, count=1, window=WINDOW)
    subject = TryOnPipeline().follow_person(clip, case.poses, config)
    made = [flawed(answer, case.new[f] | case.old[f], subject.skeleton(f), f) for f, answer in enumerate(case.answers)]
    spec = replace(window_spec_of(GUIDED), length=WINDOW, overlap=1)
    editor = ReplayEditor(case.answers.__getitem__, panel=(880, 1184))
    pipeline = TryOnPipeline(editor, ReplayBackbone(made.__getitem__, spec), cache_dir=folder.parent / "cache")
    photo = np.where(case.new[0][..., None], case.answers[0], np.uint8(255))
    result = pipeline(clip, photo, replace(config, check_stills=False))
    frames = np.array(list(result.frames()))
    mattes = np.array(list(result.render.mattes()))

    rows = [
        np.hstack(
            [case.source[f], made[f], cv2.cvtColor((255 * mattes[f]).astype(np.uint8), cv2.COLOR_GRAY2RGB), frames[f]]
        )
        for f in range(len(frames))
    ]
    for frame, row in enumerate(rows):
        Image.fromarray(row).save(folder / f"{frame}.png")

    cloth = case.old | case.new
    pasted = mattes > 0.5
    figures = {
        "old_garment_left": 1 - mattes[case.old].mean(),
        "new_garment_lost": 1 - mattes[case.new].mean(),
        "matte_not_garment": (pasted & ~cloth).sum() / pasted.sum(),
    }
    if len(frames) >= LONG:
        figures["matte_that_blinks"] = blinking(mattes, case.source) / pasted[1:-1].sum()
    if case.in_front is not None:
        figures["hands_and_hair_repainted"] = pasted[case.in_front].mean()
    if case.grain:
        figures["grain_inside_to_outside"] = grain_in(frames, case.answers, mattes == 1) / grain_in(
            frames, case.answers, mattes == 0
        )
    return {name: round(float(value), 4) for name, value in figures.items()}


def blinking(mattes: Array, source: Array) -> int:
    """Pixels that are pasted in one frame and in neither of its neighbours, or the reverse, along the source's flow."""
    count = 0
    for frame in range(1, len(mattes) - 1):
        steps = [
            mattes[frame] - warped(mattes[near], places_in(source[near], source[frame]))
            for near in (frame - 1, frame + 1)
        ]
        count += int(((np.minimum(*steps) > 0.5) | (np.maximum(*steps) < -0.5)).sum())
    return count


def grain_in(frames: Array, clean: Array, where: Array) -> float:
    """The median size of the fine detail, where the answer has none of its own."""
    detail, own = (np.abs(np.array([fine_detail(frame) @ LUMA for frame in each])) for each in (frames, clean))
    flat = np.array([cv2.blur(each, (5, 5)) < 1 for each in own])
    return float(np.median(detail[where & flat & (clean.max(axis=3) < 245)]))


def write_lossless(frames: Array, path: Path) -> None:
    with av.open(path, "w") as output:
        stream = output.add_stream("ffv1", 24, width=frames.shape[2], height=frames.shape[1])
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt = "bgr0"
        for frame in frames:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        output.mux(stream.encode(None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--region", choices=["sam", "pose"], default="sam")
    options = parser.parse_args()
    for name in options.cases:
        figures = measure(CASES[name](options.samples), options.region, options.output / name)
        print(json.dumps({"case": name} | figures), flush=True)


if __name__ == "__main__":
    main()
