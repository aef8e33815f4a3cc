"""From a window as it was decoded to the crops that are cached."""

from collections.abc import Iterator

import numpy as np

from ..geometry import Array
from ..masks.bystanders import bystanders
from ..masks.continuity import ease_seam, match_colour, tie_colour
from ..masks.ops import changed
from ..models.base import BLACKED_OUT, WindowRequest
from ..pose.subject import Subject
from ..threads import in_parallel
from .crop_files import Crop


def finished_crops(made: Array, request: WindowRequest, subject: Subject) -> Iterator[Crop]:
    source = request.source
    overlap = len(request.overlap)
    quiet = ~request.reach
    quiet[:overlap] = False
    if BLACKED_OUT in request.controls:
        quiet &= ~request.controls[BLACKED_OUT]

    # Outside the garment a keyframe has the image model's cast, so the source stands in for it there.
    anchors = {
        index: np.where(request.edit_area[index, ..., None], still, source[index])
        for index, still in request.keyframes.items()
    }
    if overlap:
        anchors[overlap - 1] = request.overlap[-1]
    made = match_colour(made, source, quiet)
    made = tie_colour(made, anchors)
    made = ease_seam(made, source, request.overlap)

    def crop(index: int) -> Crop:
        # The quiet pixels show how much the VAE alone changes, which spares the source a round trip through it.
        others = bystanders(source[index], request.view, subject, request.frames[index], request.edit_area[index])
        return Crop(made[index], changed(source[index], made[index], quiet[index]), others)

    return in_parallel(crop, range(overlap, len(source)))
