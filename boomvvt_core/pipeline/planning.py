"""Stage 5: what may change in each frame, and the windows and boxes that it is sampled in."""

from dataclasses import dataclass

from ..errors import Refusal
from ..geometry import Box, View
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea, measure_new_garment
from ..region.outlines import LARGEST
from ..region.sam import Sam
from ..region.segment import segment_garment
from ..video.crops import MEGAPIXELS, at_most, plan_view
from ..video.layout import Layout
from ..video.windows import Window, plan_windows
from .keyframes import Keyframes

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


def measured_area(keyframes: Keyframes, sam: Sam | None, progress: Progress = silent) -> EditArea:
    check_dressed(keyframes)
    envelopes = {}
    for frame in counted(keyframes.frames, len(keyframes.frames), "Measuring the new garment", progress):
        source, patch = keyframes.clip.frame(frame), keyframes.dressed[frame]
        dressed, skeleton = patch.over(source), keyframes.subject.skeleton(frame)
        segmented = segment_garment(sam, dressed, skeleton, keyframes.category) if sam else None
        envelopes[frame] = measure_new_garment(source, dressed, patch.box, segmented, skeleton, keyframes.category)
    return EditArea(keyframes.subject, keyframes.region, envelopes)


def plan(area: EditArea, layout: Layout, framing: Framing, largest_area: int | None = None) -> Plan:
    """Frames without the person are in no window, and cost nothing."""
    subject, planned = area.subject, {}
    for appearance in subject.appearances():
        parts = subject.sides(appearance) if layout.splits_at_turns else [appearance]
        view = None
        for window in plan_windows(parts, list(area.envelopes), layout):
            needed = area.bounds(window.frames) if framing.crop else Box.whole(subject.size)
            view = plan_view(needed, subject.size, framing.megapixels, layout.smallest_area, view)
            planned[window] = at_most(view, largest_area)
    return planned
