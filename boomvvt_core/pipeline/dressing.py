"""Stage 4: the garment, put on the keyframes by the image model."""

from dataclasses import dataclass, replace

import numpy as np

from ..category import Category
from ..errors import Refusal
from ..geometry import Array, Box, View, resize
from ..host.limits import limits_of
from ..host.loras import is_distilled
from ..host.qwen import ImageModels
from ..host.sampling import BLACK_CAUSES
from ..keyframes.garment import PROMPT, Garment, instruction
from ..keyframes.realign import realign
from ..keyframes.sheet import PANELS_PER_SHEET, SHEET_AREA, garment_sheet, panel_size, panel_view
from ..pose.subject import Subject
from ..progress import Progress, counted, silent
from ..region.edit_area import kept_face
from ..region.masks import blend, soft_edged
from ..region.matte import to_box
from ..region.outlines import LARGEST
from ..video.recipe import Recipe, image_recipe
from .keyframes import Keyframes, Patch, is_black

FEATHER = 0.04  # torso lengths


@dataclass(frozen=True)
class Dressing:
    prompt: str = PROMPT
    seed: int = 0
    steps: int = 0  # 0: as the model's LoRAs call for
    distillation_merged: bool = False
    speed_lora_named: bool = True  # False: the LoRAs on the model may all be for something else


def dress_keyframes(
    keyframes: Keyframes, garment: Garment, models: ImageModels, how: Dressing, progress: Progress = silent
) -> Keyframes:
    """Dress those that are not dressed yet. If all are, the garment is a further layer on every one."""
    distilled = is_distilled(models.model, how.steps, how.distillation_merged, how.speed_lora_named)
    recipe = image_recipe(how.steps, distilled)
    waiting = keyframes.undressed or keyframes.frames
    sheets = [waiting[i : i + PANELS_PER_SHEET] for i in range(0, len(waiting), PANELS_PER_SHEET)]
    primary = next((frame for frame in keyframes.frames if frame not in waiting), None)
    fitting = _Fitting(garment, models, how, recipe, progress)
    if primary is None:
        keyframes, primary = fitting.dress(keyframes, [sheets.pop(0)], None), waiting[0]
    return fitting.dress(keyframes, sheets, primary) if sheets else keyframes


@dataclass(frozen=True)
class _Fitting:
    garment: Garment
    models: ImageModels
    how: Dressing
    recipe: Recipe
    progress: Progress

    @property
    def area(self) -> int:
        return limits_of(self.models.model).largest_area or SHEET_AREA

    def dress(self, keyframes: Keyframes, sheets: list[list[int]], primary: int | None) -> Keyframes:
        """All prompts are encoded before any sheet is sampled, so the two large models swap places only once."""
        references = [garment_sheet(self.garment.photos, self.area)]
        if primary is not None:
            references.append(self._sheet(keyframes, [primary]))
        prompts = []
        for frames in counted(sheets, len(sheets), "Reading the garment", self.progress):
            text = instruction(self.how.prompt, self.garment, keyframes.category, len(frames), primary is not None)
            prompts.append(self.models.condition([self._sheet(keyframes, frames), *references], text, self.recipe))
        dressed = dict(keyframes.dressed)
        for frames, prompt in zip(sheets, prompts, strict=True):
            stage = f"Dressing frame{'s' * (len(frames) > 1)} {', '.join(map(str, frames))}"
            sheet = self.models.edit(prompt, self.recipe, self.how.seed, stage, self.progress)
            for frame, panel in zip(frames, np.hsplit(sheet, len(frames)), strict=True):
                dressed[frame] = _put_back(keyframes, frame, panel, self._view(keyframes, frame, len(frames)))
        return replace(keyframes, dressed=dressed)

    def _view(self, keyframes: Keyframes, frame: int, panels: int) -> View:
        skeleton, size = keyframes.subject.skeleton(frame), panel_size(panels, self.area)
        return panel_view(skeleton, keyframes.region[frame], keyframes.category, keyframes.clip.size, size)

    def _sheet(self, keyframes: Keyframes, frames: list[int]) -> Array:
        panels = [self._view(keyframes, frame, len(frames)).picture(keyframes.picture(frame)) for frame in frames]
        return np.hstack(panels)


def _put_back(keyframes: Keyframes, frame: int, panel: Array, view: View) -> Patch:
    picture, old = keyframes.picture(frame), keyframes.region[frame]
    picture = with_panel(picture, panel, view, keyframes.subject, frame, old, keyframes.category)
    box = view.box.clipped(keyframes.clip.size)
    if earlier := keyframes.dressed.get(frame):
        box = Box.around(np.vstack([box.corners, earlier.box.corners]))
    return Patch(box, picture[box.slices].copy())


def with_panel(
    picture: Array, panel: Array, view: View, subject: Subject, frame: int, old: Array, category: Category
) -> Array:
    """A copy of a frame with its edited `view` put back, realigned and with the face kept."""
    skeleton, original, size = subject.skeleton(frame), view.picture(picture), subject.size
    if is_black(panel, original):
        raise Refusal(f"The try-on of frame {frame} came out black. {BLACK_CAUSES}")
    garment = LARGEST[category].draw(skeleton, view) | view.mask(old, size)
    aligned = resize(realign(np.ascontiguousarray(panel), original, ~garment), view.box.size)

    box = view.box.clipped(size)
    inside, feather = View(box, box.size), FEATHER * skeleton.torso
    face = kept_face(subject, frame, inside.mask(old, size), inside)
    matte = to_box(1 - soft_edged(face, feather), inside, size, feather)
    panel_part = Box(box.x - view.box.x, box.y - view.box.y, *box.size)
    return Patch(box, blend(picture[box.slices], aligned[panel_part.slices], matte)).over(picture)
