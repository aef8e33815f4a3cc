"""Stage 6: what may change in each frame."""

from functools import reduce
from operator import or_

from ..cache.disk import Cache
from ..errors import UserError
from ..masks.edit_area import EditArea, measure_new_garment
from ..masks.outlines import LARGEST
from ..masks.sam import Sam
from ..messages import listed
from ..progress import Progress, counted, silent
from .garment_mask import segmented
from .keyframes import Keyframes


def assumed_area(keyframes: Keyframes) -> EditArea:
    """Before the new garment has been seen: the category's largest."""
    return EditArea(keyframes.subject, keyframes.region, dict.fromkeys(keyframes.frames, LARGEST[keyframes.category]))


def check_dressed(keyframes: Keyframes) -> None:
    if keyframes.undressed:
        raise UserError(
            f"These keyframes still show the old garment: {listed(keyframes.undressed)}. "
            "Pass them through the keyframe try-on, or replace each with a still."
        )


def measured_area(
    keyframes: Keyframes, sam: Sam | None, progress: Progress = silent, cache: Cache | None = None
) -> EditArea:
    check_dressed(keyframes)
    envelopes = {}
    for frame in counted(keyframes.frames, len(keyframes.frames), "Measuring the new garment", progress):
        source = keyframes.source(frame)
        patch = keyframes.dressed[frame]
        dressed = patch.over(source)
        skeleton = keyframes.subject.skeleton(frame)
        layers = []
        for category in keyframes.categories:
            found = segmented(sam, dressed, skeleton, category, cache) if sam else None
            layers.append(measure_new_garment(source, dressed, patch.box, found, skeleton, category))
        envelopes[frame] = reduce(or_, layers)
    return EditArea(keyframes.subject, keyframes.region, envelopes)
