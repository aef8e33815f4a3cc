"""Image-level pseudo pairs (the paper's C.3): an instruction is written, carried out and verified.

Both photos of a pair are edited on one sheet, so they wear the same new garment. That one edit then gives the try-on
LoRA its input, and stage 2 two examples.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...config import Category
from ...geometry import Array, Box, View
from ...masks.ops import blend, grow, soft_edged
from ...masks.outlines import LARGEST
from ...models.qwen_edit.components import QwenComponents
from ...models.qwen_edit.spec import image_settings
from ...models.sheet import panel_size
from ...pipeline.put_back import FEATHER, with_panel
from . import questions
from .manifest import Record
from .pairs import Portrait, sheet_of
from .records import Change, Pair, PseudoPair, reach_of
from .step import Dropped
from .vision_language import VisionLanguageModel

BOTH_PANELS = " Make the same change in both panels, and keep everything else as it is."
MARGIN = 0.1  # torso lengths


class EditJob(Record):
    pair: Pair
    change: Change


def edit_jobs(pairs: Iterable[Pair], changes: Iterable[Change]) -> Iterator[EditJob]:
    for pair in pairs:
        for change in dict.fromkeys(changes):
            if change != "removal" or pair.category is Category.OUTER:
                yield EditJob(id=f"{pair.id}/{change}", pair=pair, change=change)


@dataclass(frozen=True)
class Editor:
    models: QwenComponents  # with the Lightning LoRA
    judge: VisionLanguageModel

    def edit(self, job: EditJob, folder: Path, rng: np.random.Generator) -> list[PseudoPair]:
        area = self.models.sheet_area
        reach = reach_of(job.pair.category, job.change)
        portraits = [Portrait.read(photo) for photo in job.pair.photos]
        before = sheet_of(portraits, reach, area)
        hints = rng.choice(questions.COLOURS), rng.choice(questions.SURFACES)
        question = questions.edit_question(job.pair.category, job.change, *hints)
        edit = self.judge.ask(question, [before], questions.Edit, temperature=0.7)
        if not (edit.possible and edit.instruction):
            raise Dropped(f"No edit was proposed: {edit.instruction}")

        settings = image_settings(0, distilled=True)
        prompt = self.models.condition([before], edit.instruction + BOTH_PANELS, settings)
        panels = np.hsplit(self.models.edit(prompt, settings, int(rng.integers(2**63))), 2)
        edited = [_redressed(portrait, panel, reach, area) for portrait, panel in zip(portraits, panels, strict=True)]
        files = folder / "0.png", folder / "1.png"
        for portrait, file in zip(edited, files, strict=True):
            Image.fromarray(portrait.picture).save(file, compress_level=3)

        question = questions.CHECK_IMAGE.format(instruction=edit.instruction)
        verdict = self.judge.ask(question, [before, sheet_of(edited, reach, area)], questions.Verdict)
        if not verdict.passed:
            raise Dropped(verdict.reason)
        told: dict[str, Any] = {
            "instruction": edit.instruction,
            "verdict": verdict.reason,
            "labelled_by": self.judge.label,
        }
        return [PseudoPair(**dict(job), images=files, **told)]


def _redressed(portrait: Portrait, panel: Array, reach: Category, area: int) -> Portrait:
    """Only where clothes can be. Drift anywhere else would teach the video model to alter backgrounds."""
    subject = portrait.subject
    view = portrait.panel(reach, panel_size(2, area))
    edited = with_panel(portrait.picture, panel, view, subject, 0, portrait.region, reach)
    skeleton = subject.skeleton(0)
    whole = View(Box.whole(subject.size), subject.size)
    clothes = LARGEST[reach].draw(skeleton, whole) | whole.mask(portrait.region, subject.size)
    matte = soft_edged(grow(clothes, MARGIN * skeleton.torso), FEATHER * skeleton.torso)
    return replace(portrait, picture=blend(portrait.picture, edited, matte))
