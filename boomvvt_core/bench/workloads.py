"""The jobs that are costed: real clips, or a drawn mannequin, which needs no video library."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..config import Category
from ..geometry import Array
from ..masks.edit_area import EditArea
from ..masks.outlines import LARGEST, USUAL
from ..miniature.mannequin import Scene
from ..pose.subject import Subject, follow
from .baselines import work_of_each_baseline
from .costs import Job

MANNEQUIN = Scene((624, 832), frames=65)  # the paper's size
GARMENTS = {"everyday": USUAL, "largest": LARGEST}


def jobs_for(
    name: str, subject: Subject, region: Array, keyframes: list[int], references: int, category: Category
) -> Iterator[Job]:
    for garment, envelopes in GARMENTS.items():
        area = EditArea(subject, region, dict.fromkeys(keyframes, envelopes[category]))
        yield Job(name, category.value, garment, work_of_each_baseline(area, references))


def mannequin_jobs(categories: Sequence[Category]) -> list[Job]:
    count = MANNEQUIN.frames
    subject = follow(np.array([MANNEQUIN.keypoints(frame) for frame in range(count)]), MANNEQUIN.size, 24)
    bare = np.zeros((count, 1, 1), bool)
    return [job for each in categories for job in jobs_for("mannequin", subject, bare, [0, count - 1], 2, each)]
