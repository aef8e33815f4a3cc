"""Stage 5: what may change in each frame, and the windows and boxes that it is sampled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import or_

from ..errors import Refusal
from ..geometry import Box, View
from ..kept.store import Store
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea, measure_new_garment
from ..region.outlines import LARGEST
from ..region.sam import Sam
from ..video.crops import MEGAPIXELS, at_most, plan_view
from ..video.layout import Layout
from ..video.windows import Window, plan_windows
from .keyframes import Keyframes
from .regions import segmented

Plan = dict[Window, View]


@dataclass(frozen=True)
class Framing:
    megapixels: float = MEGAPIXELS
    crop: bool = True


def assumed_area(keyframes: Keyframes) -> EditArea:
    """Before the new garment has been seen: the category's largest."""
    return EditArea(keyframes.subject, keyframes.region, dict.fromkeys(keyframes.frames, LARGEST[keyframes.category]))


def check_dressed(keyframes: Keyframes) -> None:
    if keyframes.undressed:
        raise Refusal(
            f"These keyframes still show the old garment: {', '.join(map(str, keyframes.undressed))}. "
            "Pass them through the keyframe try-on, or replace each with a still."
        )


def measured_area(
    keyframes: Keyframes, sam: Sam | None, progress: Progress = silent, store: Store | None = None
) -> EditArea:
    check_dressed(keyframes)
    envelopes = {}
    for frame in counted(keyframes.frames, len(keyframes.frames), "Measuring the new garment", progress):
        source, patch = keyframes.clip.frame(frame), keyframes.dressed[frame]
        dressed, skeleton = patch.over(source), keyframes.subject.skeleton(frame)
        layers = []
        for category in keyframes.categories:
            found = segmented(sam, dressed, skeleton, category, store) if sam else None
            layers.append(measure_new_garment(source, dressed, patch.box, found, skeleton, category))
        envelopes[frame] = reduce(or_, layers)
    return EditArea(keyframes.subject, keyframes.region, envelopes)


def plan(
    area: EditArea, layout: Layout, framing: Framing, largest_area: int | None = None, progress: Progress = silent
) -> Plan:
    """Frames without the person are in no window, and cost nothing."""
    subject, planned = area.subject, {}
    for appearance in subject.appearances():
        parts = subject.sides(appearance) if layout.splits_at_turns else [appearance]
        view = None
        for window in plan_windows(parts, list(area.envelopes), layout):
            progress("Planning the windows", window.new.start, len(subject))
            needed = area.bounds(window.frames) if framing.crop else Box.whole(subject.size)
            view = plan_view(needed, subject.size, framing.megapixels, layout.smallest_area, view)
            planned[window] = at_most(view, largest_area)
    return planned


def seeds_to_redo(planned: Plan, redo: Mapping[int, int], first_seed: int) -> dict[Window, int]:
    """In the clip's order. `redo` counts windows from 1."""
    for number in redo:
        if not 1 <= number <= len(planned):
            raise Refusal(f"There is no window {number} to redo. Choose from 1 to {len(planned)}, or clear `redo`.")
    return {window: redo[n] for n, window in enumerate(planned, 1) if redo.get(n, first_seed) != first_seed}
