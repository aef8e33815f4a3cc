"""Stage 6: what may change in each frame."""

from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from ..cache.disk import Cache
from ..errors import UserError
from ..geometry import Array, Box, View
from ..masks.edit_area import EditArea, measure_new_garment
from ..masks.ops import region_view, resize_mask
from ..masks.outlines import LARGEST
from ..masks.sam import Sam
from ..media.clip import Clip
from ..messages import listed
from ..progress import Progress, counted, silent
from .garment_mask import segmented
from .keyframes import Keyframes
from .references import reference_of

SEED_SIDE = 768
SAME_GARMENT = 0.6  # of the region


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
    seeds = {}
    size = View.capped(Box.whole(keyframes.clip.size), SEED_SIDE).size
    for frame in counted(keyframes.stills, len(keyframes.stills), "Measuring the new garment", progress):
        source = keyframes.source(frame)
        patch = keyframes.dressed[frame]
        dressed = patch.over(source)
        skeleton = keyframes.subject.skeleton(frame)
        found = {each: segmented(sam, dressed, skeleton, each, cache) if sam else None for each in keyframes.categories}
        layers = [measure_new_garment(source, dressed, patch.box, mask, skeleton, each) for each, mask in found.items()]
        envelopes[frame] = reduce(or_, layers)
        if sam:
            new = reduce(or_, (mask for mask in found.values() if mask is not None))
            seeds[frame] = resize_mask(_old_garment(keyframes, frame, sam, cache), size), resize_mask(new, size)
    for frame in counted(sorted(keyframes.spare), len(keyframes.spare), "Finding the old garment", progress):
        envelopes[frame] = envelopes[reference_of(keyframes, range(frame, frame + 1))]
        if sam:
            old = resize_mask(_old_garment(keyframes, frame, sam, cache), size)
            seeds[frame] = old, np.zeros_like(old)
    return EditArea(keyframes.subject, keyframes.region, {frame: envelopes[frame] for frame in keyframes.frames}, seeds)


def with_keep(area: EditArea, keep: Array | Clip | None) -> EditArea:
    if keep is None:
        return area
    size = region_view(area.subject.size).size
    masks = keep.masks() if isinstance(keep, Clip) else keep
    return replace(area, keep=np.array([resize_mask(mask, size) for mask in masks]))


def _old_garment(keyframes: Keyframes, frame: int, sam: Sam, cache: Cache | None) -> Array:
    """SAM's, which is sharper than the region. Where the region says much more, such as a user's own does, that too."""
    source = keyframes.source(frame)
    skeleton = keyframes.subject.skeleton(frame)
    found = reduce(or_, (segmented(sam, source, skeleton, each, cache) for each in keyframes.categories))
    region = resize_mask(keyframes.region[frame], keyframes.clip.size)
    if np.count_nonzero(region & found) <= SAME_GARMENT * np.count_nonzero(region):
        found = found | region
    if keyframes.added is not None:
        found = found | resize_mask(keyframes.added[frame], keyframes.clip.size)
    if keyframes.removed is not None:
        found = found & ~resize_mask(keyframes.removed[frame], keyframes.clip.size)
    return found
