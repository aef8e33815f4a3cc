"""MagicTryOn's published results as pairs: the garment's panel, and a frame of the result or of the source."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from boomvvt_core.config import Category
from boomvvt_core.geometry import Box, View, size_of
from boomvvt_core.masks.ops import erode
from boomvvt_core.masks.outlines import USUAL
from boomvvt_core.masks.sam import Sam
from boomvvt_core.masks.segment import segment_garment
from boomvvt_core.media.clip import open_clip
from boomvvt_core.pipeline.person import find_subject
from boomvvt_core.pose.keypoints import read_entries

from .product_pairs import Pair

# The sample clip that has each result's keypoints, and its frame at which the result starts.
PUBLISHED = {
    "dance_hoodie": ("dance_hoodie", 0, Category.UPPER),
    "jeans_patchwork": ("jeans_bag_cut", 20, Category.LOWER),
    "top_floral": ("tshirt_shorts_turn", 20, Category.UPPER),
}
STRIDE = 8
INSET = 0.15  # torso lengths


def published_pairs(samples: Path, sam: Sam | None) -> Iterator[tuple[Pair, Pair]]:
    """Results with their sources: the middle frame with SAM's mask, or every few frames with the pose's outline."""
    for name, (clip, start, category) in PUBLISHED.items():
        entries = read_entries(samples / "poses" / f"{clip}.json")
        subject = find_subject(open_clip(str(samples / "clips" / f"{clip}.mp4")), entries)
        panels = open_clip(str(samples / "published" / f"magictryon_{name}.mp4"))
        numbers = [len(panels) // 2] if sam else range(0, len(panels), STRIDE)
        for number in numbers:
            frame = panels.frame(number)
            photo, source, result = (np.ascontiguousarray(panel) for panel in np.hsplit(frame, 3))
            skeleton = subject.skeleton(start + number)
            if sam:
                cloth = segment_garment(sam, result, skeleton, category)
            else:
                view = View(Box.whole(size_of(result)), size_of(result))
                cloth = erode(USUAL[category].draw(skeleton, view), INSET * skeleton.torso)
            pair = Pair(photo, result, cloth, ~cloth, float(subject.facing[start + number]), rough=sam is None)
            yield pair, replace(pair, worn=source)
