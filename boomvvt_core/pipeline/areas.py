"""Stage 5: what may change in each frame."""

from functools import reduce
from operator import or_

from ..errors import Refusal
from ..kept.store import Store
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea, measure_new_garment
from ..region.outlines import LARGEST
from ..region.sam import Sam
from .keyframes import Keyframes
from .regions import segmented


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
        source, patch = keyframes.source(frame), keyframes.dressed[frame]
        dressed, skeleton = patch.over(source), keyframes.subject.skeleton(frame)
        layers = []
        for category in keyframes.categories:
            found = segmented(sam, dressed, skeleton, category, store) if sam else None
            layers.append(measure_new_garment(source, dressed, patch.box, found, skeleton, category))
        envelopes[frame] = reduce(or_, layers)
    return EditArea(keyframes.subject, keyframes.region, envelopes)
