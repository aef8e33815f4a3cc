"""From a window as it was decoded to the crops that are kept."""

from collections.abc import Iterator

import numpy as np

from ..geometry import Array, View
from ..pose.subject import Subject
from ..region.bystanders import bystanders
from ..region.continuity import ease_seam, match_colour, tie_colour
from ..region.masks import changed
from ..threads import in_parallel
from ..video.inputs import WindowPixels
from ..video.windows import Window
from .crop_files import Crop


def finished_crops(
    made: Array, pixels: WindowPixels, edited: Array, reach: Array, subject: Subject, window: Window, view: View
) -> Iterator[Crop]:
    source, quiet = pixels.source, ~reach
    quiet[: window.guidance] = False
    if pixels.blacked_out is not None:
        quiet &= ~pixels.blacked_out
    # Outside the garment a keyframe has the image model's cast, so the source stands in for it there.
    anchors = {i: np.where(edited[i, ..., None], still, source[i]) for i, still in pixels.keyframes.items()}
    anchors |= {window.guidance - 1: pixels.guidance[-1]} if window.guidance else {}
    made = ease_seam(tie_colour(match_colour(made, source, quiet), anchors), source, pixels.guidance)

    def crop(index: int) -> Crop:
        # The quiet pixels show how much the VAE alone changes, which spares the source a round trip through it.
        others = bystanders(source[index], view, subject, window.frames[index], edited[index])
        return Crop(made[index], changed(source[index], made[index], quiet[index]), others)

    return in_parallel(crop, range(window.guidance, len(source)))
