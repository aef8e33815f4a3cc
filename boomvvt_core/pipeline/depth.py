"""Several people's layers of one frame as one, with the nearer on top.

Each was sampled from the source, and so shows the others in their old clothes. A nearer layer therefore covers one
behind it only with its own garment.
"""

from dataclasses import dataclass
from functools import cmp_to_key

import cv2
import numpy as np

from ..geometry import Array, Box, View, brightest
from ..masks.bystanders import nearer_by
from ..masks.ops import blend, erode, grow, resize_mask
from .composite import Layer, Render

STEADY = 4  # frames either side that decide who is nearer, so that jittering joints do not swap two people
DOUBT = 3  # sampled pixels by which a garment's mask may be off


@dataclass(frozen=True, eq=False)
class Shown:
    layers: list[tuple[Render, Layer]]
    source: Array | None  # the frame, if any two of them overlap


def merged(shown: Shown) -> Layer | None:
    if len(shown.layers) < 2:
        return shown.layers[0][1] if shown.layers else None
    box = Box.around(np.vstack([layer.view.box.corners for _, layer in shown.layers]))
    pixels = np.zeros((box.h, box.w, 3), np.uint8)
    matte = np.zeros((box.h, box.w), np.float32)
    cloth_behind = np.zeros((box.h, box.w), bool)
    for render, layer in sorted(shown.layers, key=cmp_to_key(_order)):
        inside = Box(layer.view.box.x - box.x, layer.view.box.y - box.y, *layer.view.box.size).slices
        drawn = layer.pixels
        under = matte[inside]
        share = layer.matte
        if shown.source is not None:
            cloth = _cloth(render, layer)
            doubt = DOUBT * max(1 / layer.view.scale, 1)
            source = shown.source[layer.view.box.slices]
            # At the edge, a pixel belongs to the layer that changed it more.
            leads = brightest(cv2.absdiff(drawn, source)) >= brightest(cv2.absdiff(pixels[inside], source))
            own = erode(cloth, doubt) | (grow(cloth, doubt) & leads)
            # The matte behind keeps clear of this person, which would leave a line of old garment between the two.
            gap = render.config.feather * render.keyframes.subject.torso[layer.frame] + doubt
            under = np.maximum(under, layer.matte * (cloth_behind[inside] & grow(cloth, gap)))
            share = layer.matte * (1 - under * ~own)
            cloth_behind[inside] |= cloth
        covered = np.maximum(under, layer.matte)
        pixels[inside] = blend(pixels[inside], drawn, np.divide(share, covered, np.ones_like(share), where=covered > 0))
        matte[inside] = covered
    return Layer(View(box, box.size), pixels, matte, None, layer.frame)


def _order(one: tuple[Render, Layer], other: tuple[Render, Layer]) -> int:
    """Positive if the first is the nearer."""
    nearer = 0.0
    for step in range(-STEADY, STEADY + 1):
        if all(layer.frame + step in render.made for render, layer in (one, other)):
            nearer += nearer_by(
                *(render.keyframes.subject.skeleton(layer.frame + step) for render, layer in (one, other))
            )
    return int(np.sign(nearer))


def _cloth(render: Render, layer: Layer) -> Array:
    """The old and the new garment: as tracked, or else all that changed."""
    crop = render.made[layer.frame].crop(layer.frame)
    return resize_mask(crop.changed if crop.need is None else crop.garment, layer.view.box.size)
