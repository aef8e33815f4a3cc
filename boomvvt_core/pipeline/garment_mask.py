"""Stage 3: the garment that is worn now, as a small mask for every frame."""

from itertools import pairwise

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, cached_arrays
from ..config import DEFAULTS, Category
from ..errors import UserError
from ..geometry import Array, Size, same_shape, size_of
from ..keyframes.gsks import best
from ..keyframes.views import fitness, shortlists
from ..masks.carry import CarriedMask
from ..masks.ops import region_view, resize_mask, touching
from ..masks.outlines import BODY, USUAL
from ..masks.sam import Sam
from ..masks.segment import segment_garment
from ..media.clip import Clip
from ..media.survey import survey
from ..pose.skeleton import Skeleton
from ..pose.subject import Subject
from ..progress import Progress, counted, silent
from ..spans import split
from ..threads import ahead


def region_from_pose(subject: Subject, category: Category, progress: Progress = silent) -> Array:
    region = _empty(subject)
    view = region_view(subject.size)
    present = np.flatnonzero(subject.present).tolist()
    for frame in counted(present, len(present), "Outlining the garment", progress):
        region[frame] = USUAL[category].draw(subject.skeleton(frame), view)
    return region


def region_from_sam(
    clip: Clip,
    subject: Subject,
    category: Category,
    sam: Sam,
    stride: int = DEFAULTS.stride,
    progress: Progress = silent,
    cache: Cache | None = None,
) -> Array:
    """SAM on the keyframe candidates and on one frame in `stride`. Pose carries its masks to the frames between."""
    region = _empty(subject)
    view = region_view(subject.size)
    anchors = _anchors(clip, subject, category, stride)
    pictures = counted(ahead(clip.frames(anchors)), len(anchors), "Finding the garment", progress)
    for picture, frame in zip(pictures, anchors, strict=True):
        skeleton = subject.skeleton(frame)
        mask = resize_mask(segmented(sam, picture, skeleton, category, cache), view.size)
        region[frame] = mask if mask.any() else USUAL[category].draw(skeleton, view)
    for appearance in subject.appearances():
        own = [appearance.start - 1, *(frame for frame in anchors if frame in appearance), appearance.stop]
        for before, after in pairwise(own):
            progress("Carrying the garment's mask", after, len(subject))
            for anchor in (before, after):
                if anchor in appearance and after - before > 1:
                    carried = CarriedMask(region[anchor], subject.skeleton(anchor), view, category.has_sleeves)
                    for frame in range(before + 1, after):
                        region[frame] |= carried.at(subject.skeleton(frame))
    return region


def region_from_masks(masks: Array | Clip, subject: Subject, category: Category, progress: Progress = silent) -> Array:
    """Another tool's masks, at any resolution. Pieces that do not touch the person are someone else's."""
    check_masks(masks, len(subject), subject.size)
    each = masks.masks() if isinstance(masks, Clip) else masks
    region = _empty(subject)
    view = region_view(subject.size)
    for frame, mask in enumerate(counted(each, len(masks), "Reading the region", progress)):
        if subject.present[frame]:
            region[frame] = touching(resize_mask(mask, view.size), BODY.draw(subject.skeleton(frame), view))
    if not region.any():
        raise UserError("The region's masks show nothing on the person. They must be white where the garment is.")
    # A segmenter that misses a frame would let the old garment flash through.
    for appearance in subject.appearances():
        found = [frame for frame in appearance if region[frame].any()]
        for frame in sorted(set(appearance) - set(found)) if found else ():
            nearest = min(found, key=lambda other: abs(other - frame))
            carried = CarriedMask(region[nearest], subject.skeleton(nearest), view, category.has_sleeves)
            region[frame] = carried.at(subject.skeleton(frame))
    return region


def check_masks(masks: Array | Clip, frames: int, frame_size: Size) -> None:
    size = size_of_masks(masks)
    if len(masks) != frames or not same_shape(size, frame_size):
        raise UserError(
            f"The region is {len(masks)} masks of {size[0]}x{size[1]}, but the clip is {frames} frames of "
            f"{frame_size[0]}x{frame_size[1]}. Make the masks from this very clip, one for each frame."
        )


def size_of_masks(masks: Array | Clip) -> Size:
    return masks.size if isinstance(masks, Clip) else size_of(masks[0])


def segmented(sam: Sam, picture: Array, skeleton: Skeleton, category: Category, cache: Cache | None) -> Array:
    def segment() -> dict[str, Array]:
        return {"bits": np.packbits(segment_garment(sam, picture, skeleton, category), 1)}

    key = code_key("masks.segment"), sam.file, picture, skeleton, category
    return np.unpackbits(cached_arrays(cache, key, segment)["bits"], 1, picture.shape[1]).view(bool)


def _anchors(clip: Clip, subject: Subject, category: Category, stride: int) -> list[int]:
    fit = fitness(subject, survey(clip))
    anchors = {int(frame) for listed in shortlists(subject, fit, category).values() for frame in listed}
    for appearance in subject.appearances():
        for cell in split(appearance, appearance[::stride]):
            if anchors.isdisjoint(cell):
                centrality = -np.abs(np.arange(len(cell)) - len(cell) // 2)
                anchors.add(cell.start + best(np.arange(len(cell)), fit[cell], centrality))
    return sorted(anchors)


def _empty(subject: Subject) -> Array:
    return np.zeros((len(subject), *region_view(subject.size).size[::-1]), bool)
