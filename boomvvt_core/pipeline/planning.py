"""The windows and boxes that an edit area is sampled in."""

from collections.abc import Mapping

import numpy as np

from ..config import DEFAULTS, TryOnConfig
from ..errors import UserError
from ..geometry import Array, Box, View
from ..masks.edit_area import EditArea
from ..models.base import WindowSpec
from ..progress import Progress, counted, silent
from .boxes import at_most, growing_areas, plan_view
from .windows import Window, plan_windows

Plan = dict[Window, View]


def plan(area: EditArea, spec: WindowSpec, config: TryOnConfig = DEFAULTS, progress: Progress = silent) -> Plan:
    """Frames without the person are in no window, and cost nothing."""
    subject = area.subject
    megapixels = config.megapixels * spec.area_share
    needed = np.tile(Box.whole(subject.size).corners, (len(subject), 1, 1))
    if not config.whole_frame:
        present = np.flatnonzero(subject.present).tolist()
        for frame in counted(present, len(present), "Planning the windows", progress):
            needed[frame] = area.bounds(range(frame, frame + 1)).corners

    def areas(frames: range) -> Array:
        growing = growing_areas(needed[frames.start : frames.stop], subject.size, megapixels, spec.smallest_area)
        return growing.clip(max=spec.largest_area or np.inf)

    planned = {}
    for appearance in subject.appearances():
        parts = subject.sides(appearance) if spec.splits_at_turns else [appearance]
        view = None
        for window in plan_windows(parts, list(area.envelopes), spec, areas):
            box = Box.around(needed[window.frames].reshape(-1, 2))
            view = plan_view(box, subject.size, megapixels, spec, view)
            planned[window] = at_most(view, spec)
    return planned


def seeds_to_redo(planned: Plan, redo: Mapping[int, int], first_seed: int) -> dict[Window, int]:
    """In the clip's order. `redo` counts windows from 1."""
    for number in redo:
        if not 1 <= number <= len(planned):
            raise UserError(f"There is no window {number} to redo. Choose from 1 to {len(planned)}, or clear `redo`.")
    return {window: redo[n] for n, window in enumerate(planned, 1) if redo.get(n, first_seed) != first_seed}
