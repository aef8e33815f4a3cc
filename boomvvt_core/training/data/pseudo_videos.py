"""Video-level pseudo data (the paper's C.3): a clip is redressed by the stage 1 model, and verified."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ...config import Category, TryOnConfig
from ...errors import UserError
from ...garment import read_garment
from ...geometry import Array, View
from ...media.clip import open_clip
from ...pipeline.composite import Render
from ...pipeline.try_on import TryOnPipeline
from . import questions
from .clips import reopen
from .manifest import File, Record
from .records import AnalysedClip, Product, PseudoVideo
from .step import Dropped
from .vision_language import VisionLanguageModel

FRAMES_SHOWN = 4


class DressJob(Record):
    clip: AnalysedClip
    garment: File | None  # None if there is no other of its category
    garment_back: File | None = None


def dress_jobs(
    clips: Sequence[AnalysedClip], products: Sequence[Product], random: Callable[[Record], np.random.Generator]
) -> Iterator[DressJob]:
    """Clips and garments lie on a ring, and a clip takes the next garment. So a growing set changes few choices."""
    rings = {
        category: sorted(
            (random(p).random(), n) for n, p in enumerate(products) if p.category is category and p.garment
        )
        for category in Category
    }
    for clip in clips:
        ring = rings[clip.category]
        start = bisect(ring, (random(clip).random(2)[1], 0))  # not the place of its own garment
        offered = (products[ring[(start + step) % len(ring)][1]] for step in range(len(ring)))
        chosen = next((p for p in offered if p.garment != clip.garment), Product(id="", category=clip.category))
        yield DressJob(id=clip.id, clip=clip, garment=chosen.garment, garment_back=chosen.garment_back)


@dataclass(frozen=True)
class Dresser:
    pipeline: TryOnPipeline  # with the Appearance LoRA
    config: TryOnConfig
    judge: VisionLanguageModel

    def dress(self, job: DressJob, folder: Path, rng: np.random.Generator) -> list[PseudoVideo]:
        if job.garment is None:
            raise UserError(f"There is no other {job.clip.category} garment to put on. Give some with --garments.")
        pipeline = self.pipeline
        config = replace(self.config, category=job.clip.category, seed=int(rng.integers(2**31)))
        video = folder / "video.mp4"
        clip, subject, region = reopen(job.clip)
        with TemporaryDirectory(dir=folder) as scratch:  # the step resumes by itself
            pipeline.start_job(scratch)
            keyframes = pipeline.choose_keyframes(clip, subject, region, config)
            garment = read_garment(job.garment, job.garment_back)
            keyframes = pipeline.put_on(keyframes, garment, config.category, config)
            render = pipeline.sample_video(keyframes, pipeline.measure_edit_area(keyframes, config), config)
            pipeline.composite(render, config).save(video)
            render.cache.finish()
            pipeline.cache.finish()

        verdict = self.judge.ask(questions.CHECK_VIDEO, [garment.front, _strip(render, video)], questions.Verdict)
        if not verdict.passed:
            raise Dropped(verdict.reason)
        told: dict[str, Any] = {"verdict": verdict.reason, "labelled_by": self.judge.label}
        return [PseudoVideo(id=job.id, clip=job.clip, video=video, garment=job.garment, **told)]


def _strip(render: Render, video: Path) -> Array:
    """Evenly spaced frames, cropped to the person: the source above and the result below."""
    made = sorted(render.made)
    frames = sorted({made[round(place)] for place in np.linspace(0, len(made) - 1, FRAMES_SHOWN)})
    size = render.made[frames[0]].view.size
    views = [View(render.made[frame].view.box, size) for frame in frames]
    rows = (clip.frames(frames) for clip in (render.clip, open_clip(str(video))))
    return np.vstack(
        [np.hstack([view.picture(picture) for view, picture in zip(views, row, strict=True)]) for row in rows]
    )
