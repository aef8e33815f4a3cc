"""The windows and boxes that an edit area is sampled in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..errors import Refusal
from ..geometry import Array, Box, View
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea
from ..video.crops import MEGAPIXELS, at_most, growing_areas, plan_view
from ..video.layout import Layout
from ..video.windows import Window, plan_windows

Plan = dict[Window, View]


@dataclass(frozen=True)
class Framing:
    megapixels: float = MEGAPIXELS
    crop: bool = True


def plan(
    area: EditArea, layout: Layout, framing: Framing, largest_area: int | None = None, progress: Progress = silent
) -> Plan:
    """Frames without the person are in no window, and cost nothing."""
    subject, planned = area.subject, {}
    needed = np.tile(Box.whole(subject.size).corners, (len(subject), 1, 1))
    present = np.flatnonzero(subject.present).tolist() * framing.crop
    for frame in counted(present, len(present), "Planning the windows", progress):
        needed[frame] = area.bounds(range(frame, frame + 1)).corners
    scale = subject.size, framing.megapixels, layout.smallest_area

    def areas(frames: range) -> Array:
        return growing_areas(needed[frames.start : frames.stop], *scale).clip(max=largest_area or np.inf)

    for appearance in subject.appearances():
        parts = subject.sides(appearance) if layout.splits_at_turns else [appearance]
        view = None
        for window in plan_windows(parts, list(area.envelopes), layout, areas):
            view = plan_view(Box.around(needed[window.frames].reshape(-1, 2)), *scale, view)
            planned[window] = at_most(view, largest_area)
    return planned


def seeds_to_redo(planned: Plan, redo: Mapping[int, int], first_seed: int) -> dict[Window, int]:
    """In the clip's order. `redo` counts windows from 1."""
    for number in redo:
        if not 1 <= number <= len(planned):
            raise Refusal(f"There is no window {number} to redo. Choose from 1 to {len(planned)}, or clear `redo`.")
    return {window: redo[n] for n, window in enumerate(planned, 1) if redo.get(n, first_seed) != first_seed}
