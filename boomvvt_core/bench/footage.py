"""Clips to measure on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from ..config import Category, TryOnConfig
from ..geometry import Array, resize
from ..media.clip import Clip, open_clip
from ..media.writer import write_frames
from ..miniature.mannequin import SHORTS, VEST, Scene
from ..pipeline.garment_mask import region_from_pose
from ..pipeline.keyframes import choose_keyframes
from ..pipeline.person import find_subject
from ..pipeline.references import with_references_only
from ..pose.keypoints import Entries, to_entries
from .costs import Job
from .workloads import jobs_for

Footage = tuple[Clip, Entries]


def clip_jobs(clip: Clip, entries: Entries, categories: Sequence[Category]) -> Iterator[Job]:
    """Planned as by `try-on --region pose`."""
    subject = find_subject(clip, entries)
    for category in categories:
        region = region_from_pose(subject, category)
        keyframes = choose_keyframes(clip, subject, region, TryOnConfig(category=category))
        references = with_references_only(keyframes).stills
        yield from jobs_for(clip.name, subject, region, keyframes.frames, len(references), category)


def drawn(path: Path, small: bool) -> Footage:
    """A mannequin at 1080p, under a moving grain: flat colours would be far quicker to encode than footage is."""
    scene = Scene((108, 192), frames=9) if small else Scene((1080, 1920), frames=77)
    width, height = scene.size
    speckles = np.random.default_rng(0).integers(0, 32, ((height + scene.frames) // 3 + 1, width // 3, 3), np.uint8)
    grain = resize(speckles, (width, height + scene.frames))

    def picture(frame: int) -> Array:
        return cv2.subtract(scene.picture(frame, [SHORTS, VEST]), grain[frame : frame + height])

    write_frames(list(map(picture, range(scene.frames))), 24, path)
    return open_clip(str(path)), to_entries([scene.keypoints(f)[None] for f in range(scene.frames)], scene.size)
