"""The recipes that are compared, and the windows and sheets that each would sample for one job."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..config import DEFAULTS
from ..geometry import Box, Size, View
from ..masks.edit_area import EditArea
from ..models.sheet import PANELS_PER_SHEET, panel_size
from ..models.wan_animate.controls import window_spec_of
from ..models.wan_animate.latents import GEOMETRY, slot_of
from ..models.wan_animate.layout import GUIDED, MASK_FREE, Layout
from ..models.wan_animate.sparse import tokens_touching
from ..pipeline.boxes import plan_view
from ..pipeline.planning import plan
from ..pipeline.windows import Window

PAPER = "paper"
STOCK = "stock"
OURS = "guided"
SPARSE = "guided, sparse"
FREE_20 = "mask-free, 20 steps"
FREE_6 = "mask-free, 6 steps"
PAPER_KEYFRAMES = 2
SHEET_STEPS = 8
GUIDED_STEPS = 6


@dataclass(frozen=True)
class Shape:
    """All that the cost of a window depends on."""

    frames: int
    size: Size
    appended: int = 0
    stock: bool = False  # sampled as core's graph does it: on its kernels, with the faces encoded on every step
    wanted: int | None = None  # tokens that a sparse step denoises

    @property
    def slots(self) -> int:
        return slot_of(self.frames - 1) + 1

    @property
    def tokens(self) -> int:
        return (self.slots + self.appended) * GEOMETRY.tokens_in(self.size)

    def small(self) -> Self:
        width, height = (GEOMETRY.size_multiple * (side // 200 + 1) for side in self.size)
        smaller = replace(self, frames=1, size=(width, height))
        return replace(smaller, wanted=self.wanted and smaller.tokens // 4)


@dataclass(frozen=True)
class Sheet:
    size: Size
    references: int  # itself, the garment, and perhaps the primary keyframe; each of about its own size
    stock: bool = False  # on core's own kernels

    @classmethod
    def of(cls, panels: int, references: int) -> Self:
        width, height = panel_size(panels)
        return cls((panels * width, height), references)

    def small(self) -> Self:
        return replace(self, size=(4 * GEOMETRY.size_multiple, 3 * GEOMETRY.size_multiple))


@dataclass(frozen=True)
class Work:
    steps: int
    windows: list[Shape]
    sheets: list[Sheet]
    density: float = 1  # pixels on the garment where they are fewest, as a share of stock's


def work_of_each_baseline(area: EditArea, references: int) -> dict[str, Work]:
    """The guided route draws only its `references`. The mask-free route has a try-on LoRA, and so draws sheets."""
    frame = area.subject.size
    count = len(area.subject)
    keyframes = len(area.envelopes)
    whole = plan_view(Box.whole(frame), frame, DEFAULTS.megapixels, replace(window_spec_of(GUIDED), smallest_area=0))
    paper = [Shape(length, whole.size, PAPER_KEYFRAMES, stock=True) for length in _lengths(count, MASK_FREE)]
    stock = [Shape(length, whole.size, stock=True) for length in _lengths(count, GUIDED)]
    sheets = [
        Sheet.of(min(keyframes - first, PANELS_PER_SHEET), 2 + bool(first))
        for first in range(0, keyframes, PANELS_PER_SHEET)
    ]
    stills = [Sheet.of(1, 2 + bool(number)) for number in range(references)]

    def ours(layout: Layout, steps: int, sparse: bool = False) -> Work:
        windows = [
            Shape(
                GEOMETRY.padded_length(len(window.frames)),
                view.size,
                appended=0 if layout.appended == "none" else len(window.keyframes),
                wanted=_wanted(area, window, view) if sparse else None,
            )
            for window, view in plans[layout].items()
        ]
        passes = stills if layout.appended == "none" else sheets
        return Work(steps, windows, passes, min(map(_density, plans[layout].values())) / _density(whole))

    plans = {layout: plan(area, window_spec_of(layout)) for layout in (GUIDED, MASK_FREE)}
    return {
        PAPER: Work(20, paper, [Sheet.of(PAPER_KEYFRAMES, 2)] * len(paper)),
        STOCK: Work(6, stock, [Sheet.of(1, 2)]),  # its one reference has to be dressed too
        OURS: ours(GUIDED, GUIDED_STEPS),
        SPARSE: ours(GUIDED, GUIDED_STEPS, sparse=True),
        FREE_20: ours(MASK_FREE, 20),
        FREE_6: ours(MASK_FREE, 6),
    }


def _lengths(frames: int, layout: Layout) -> list[int]:
    """Full windows that overlap, then a short one."""
    starts = range(0, max(frames - layout.guidance, 1), layout.window - layout.guidance)
    return [GEOMETRY.padded_length(min(frames - start, layout.window)) for start in starts]


def _wanted(area: EditArea, window: Window, view: View) -> int:
    reach = np.array([area.reach(frame, view, area.draw(frame, view)) for frame in window.frames])
    return int(tokens_touching(reach, window.overlap).sum())


def _density(view: View) -> float:
    return view.size[0] * view.size[1] / (view.box.w * view.box.h)
