"""Stage 4: the garment, put on the keyframes by the image model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..category import Category
from ..errors import Refusal
from ..geometry import Array, Box, View
from ..host.limits import limits_of
from ..host.loras import is_distilled
from ..host.qwen import ImageModels
from ..kept.store import Store, put_arrays, read_arrays
from ..keyframes.garment import IN_COMPANY, PROMPT, Garment, instruction
from ..keyframes.sheet import PANELS_PER_SHEET, SHEET_AREA, garment_sheet, panel_size, panel_view
from ..progress import Progress, counted, silent
from ..region.bystanders import nearby
from ..video.recipe import Recipe, image_recipe
from .keyframes import Keyframes, Patch
from .panels import check_not_black, with_panel

SHEETS_AT_ONCE = 32  # whose prompts wait in memory


@dataclass(frozen=True)
class Dressing:
    prompt: str = PROMPT
    seed: int = 0
    steps: int = 0  # 0: as the model's LoRAs call for
    distillation_merged: bool = False
    speed_lora_named: bool = True  # False: the LoRAs on the model may all be for something else
    category: Category | None = None  # of this garment, if it is not the keyframes' own
    reroll: Mapping[int, int] = field(default_factory=dict)  # other seeds, by keyframe


def dress_keyframes(
    keyframes: Keyframes,
    garment: Garment,
    models: ImageModels,
    how: Dressing,
    store: Store,
    progress: Progress = silent,
) -> Keyframes:
    """Dress those that are not dressed yet. If all are, the garment is a further layer on every one."""
    distilled = is_distilled(models.model, how.steps, how.distillation_merged, how.speed_lora_named)
    waiting, category = keyframes.next_to_dress, how.category or keyframes.category
    check_rerolls(keyframes, how.reroll)
    keyframes = keyframes.decoded(store.workspace)
    fitting = _Fitting(keyframes, garment, category, models, how, image_recipe(how.steps, distilled), store, progress)
    sheets = [_Sheet(waiting[i : i + PANELS_PER_SHEET], how.seed) for i in range(0, len(waiting), PANELS_PER_SHEET)]
    primary = next((frame for frame in keyframes.frames if frame not in waiting), None)
    first = replace(keyframes, put_on=(*keyframes.put_on, category))
    if primary is None:
        first, primary = fitting.dress(first, [sheets.pop(0)]), waiting[0]
    for start in range(0, len(sheets), SHEETS_AT_ONCE):
        first = fitting.dress(first, [replace(sheet, like=primary) for sheet in sheets[start : start + SHEETS_AT_ONCE]])

    # Alone, and like another keyframe's first take, so that no re-roll changes another keyframe.
    def model_for(frame: int) -> int | None:
        return next((other for other in (primary, *keyframes.frames) if other != frame), None)

    return fitting.dress(first, [_Sheet([frame], seed, model_for(frame)) for frame, seed in how.reroll.items()])


def check_rerolls(keyframes: Keyframes, reroll: Mapping[int, int]) -> None:
    for frame in reroll.keys() - keyframes.next_to_dress:
        listed = ", ".join(map(str, keyframes.next_to_dress))
        raise Refusal(f"Frame {frame} cannot be re-rolled: those dressed here are {listed}. Take it out of `reroll`.")


@dataclass(frozen=True)
class _Sheet:
    frames: list[int]
    seed: int
    like: int | None = None  # the dressed keyframe that is shown with it

    def check_not_black(self, edited: Array, original: Array) -> None:
        count = len(self.frames)
        for frame, after, before in zip(self.frames, np.hsplit(edited, count), np.hsplit(original, count), strict=True):
            check_not_black(after, before, frame)


@dataclass(frozen=True)
class _Fitting:
    before: Keyframes
    garment: Garment
    category: Category
    models: ImageModels
    how: Dressing
    recipe: Recipe
    store: Store
    progress: Progress

    @property
    def area(self) -> int:
        return limits_of(self.models.model).largest_area or SHEET_AREA

    def dress(self, so_far: Keyframes, sheets: list[_Sheet]) -> Keyframes:
        """All prompts are encoded before any sheet is sampled, so the two large models swap places only once."""
        places, missing, photos = [], {}, garment_sheet(self.garment.photos, self.area)
        for sheet in counted(sheets, len(sheets), "Reading the garment", self.progress) if sheets else ():
            pictures = [self._panels(self.before, sheet.frames), photos]
            pictures += [] if sheet.like is None else [self._panels(so_far, [sheet.like])]
            text = self._instruction(sheet)
            places.append(self.store.place(self.models.identity, self.recipe, sheet.seed, pictures, text))
            if not self.store.has(places[-1]):
                missing[places[-1]] = self.models.condition(pictures, text, self.recipe), pictures[0]
        dressed = dict(so_far.dressed)
        for sheet, place in zip(sheets, places, strict=True):
            stage = f"Dressing frame{'s' * (len(sheet.frames) > 1)} {', '.join(map(str, sheet.frames))}"
            if place in missing:
                prompt, original = missing.pop(place)
                edited = self.models.edit(prompt, self.recipe, sheet.seed, stage, self.progress)
                sheet.check_not_black(edited, original)
                put_arrays(self.store, place, {"sheet": edited})
            else:
                self.progress(f"{stage}: kept from before", 1, 1)
            panels = np.hsplit(read_arrays(place)["sheet"], len(sheet.frames))
            for frame, panel in zip(sheet.frames, panels, strict=True):
                dressed[frame] = self._put_back(frame, panel, self._view(frame, len(sheet.frames)))
        return replace(so_far, dressed=dressed)

    def _instruction(self, sheet: _Sheet) -> str:
        count, subject = len(sheet.frames), self.before.subject
        company = any(any(nearby(subject, frame, self._view(frame, count).box)) for frame in sheet.frames)
        text = instruction(self.how.prompt, self.garment, self.category, count, sheet.like is not None)
        return text + IN_COMPANY * company

    def _view(self, frame: int, panels: int) -> View:
        skeleton, size = self.before.subject.skeleton(frame), panel_size(panels, self.area)
        return panel_view(skeleton, self.before.region[frame], self.category, self.before.clip.size, size)

    def _panels(self, keyframes: Keyframes, frames: list[int]) -> Array:
        return np.hstack([self._view(frame, len(frames)).picture(keyframes.picture(frame)) for frame in frames])

    def _put_back(self, frame: int, panel: Array, view: View) -> Patch:
        before = self.before
        picture = with_panel(
            before.picture(frame), panel, view, before.subject, frame, before.region[frame], self.category
        )
        box = view.box.clipped(before.clip.size)
        if earlier := before.dressed.get(frame):
            box = Box.around(np.vstack([box.corners, earlier.box.corners]))
        return Patch.on_disk(box, picture[box.slices], self.store.workspace)
