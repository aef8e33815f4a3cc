"""The part of a frame that the checks look at."""

from ..geometry import Box
from ..masks.edit_area import EditArea

CONTEXT = 0.2  # torso lengths. The checks' limits were set with this, so it does not follow the sampler's


def garment_box(area: EditArea, frame: int) -> Box:
    return area.bounds(range(frame, frame + 1), CONTEXT)
