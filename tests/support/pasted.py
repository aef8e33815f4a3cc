"""The sample garments with a known outline, and pasted small on the sample clips' backgrounds."""

from pathlib import Path

import cv2
import numpy as np

from boomvvt_core.config import Category
from boomvvt_core.geometry import Array, Box, resize
from boomvvt_core.masks.ops import fill_holes
from boomvvt_core.media.clip import open_clip

SETS = ("jeans_bag_short", "dance_red_skirt", "tshirt_shorts_turn", "white_skirt_walk_in", "dance_hoodie")
SIZE = 1280, 720
HEIGHT = 0.4  # the garment's, of the frame's
CATEGORIES = {"dress": Category.FULL, "jeans": Category.LOWER, "trousers": Category.LOWER, "outer": Category.OUTER}


def category_of(path: Path) -> Category:
    return CATEGORIES.get(path.stem.split("_")[0], Category.UPPER)


def outline(photo: Array) -> Array:
    """The largest thing that differs from the corner's colour. It shares no step with the product's own method."""
    differs = np.abs(photo.astype(int) - photo[2, 2]).max(axis=2) > 4
    closed = cv2.morphologyEx(differs.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    opened = cv2.morphologyEx(fill_holes(closed).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, labels, figures, _ = cv2.connectedComponentsWithStats(opened)
    return labels == 1 + figures[1:, cv2.CC_STAT_AREA].argmax()


def background(samples: Path, number: int, with_person: bool) -> Array:
    """A wide frame. The strip beside the person is mirrored to fill it."""
    clip = open_clip(str(samples / "clips" / f"{SETS[number % len(SETS)]}.mp4"))
    frame = next(iter(clip.frames(range(20, 21))))
    frame = resize(frame, (frame.shape[1] * SIZE[1] // frame.shape[0], SIZE[1]))
    strip = frame[:, -frame.shape[1] // 6 :]
    wide = cv2.copyMakeBorder(strip, 0, 0, SIZE[0] - strip.shape[1], 0, cv2.BORDER_REFLECT)
    if with_person:
        wide[:, -frame.shape[1] :] = frame
    return wide


def pasted(photo: Array, samples: Path, number: int, with_person: bool = False) -> tuple[Array, Array]:
    """The picture, and the garment's mask in it. `number` picks the background and the place."""
    cloth = outline(photo)
    bounds = Box(*cv2.boundingRect(cloth.view(np.uint8)))
    height = round(HEIGHT * SIZE[1])
    place = Box(250 + 110 * (number % 4), 120 + 70 * (number % 3), bounds.w * height // bounds.h, height)
    picture = background(samples, number, with_person)
    truth = np.zeros(picture.shape[:2], bool)
    truth[place.slices] = resize(cloth[bounds.slices].astype(np.uint8) * 255, place.size) > 127
    picture[truth] = resize(photo[bounds.slices], place.size)[truth[place.slices]]
    return picture, truth
