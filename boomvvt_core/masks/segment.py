"""Prompting SAM for a garment, from the pose and the category alone."""

import cv2
import numpy as np

from ..config import Category
from ..geometry import Array, Box, View, size_of
from ..pose.keypoints import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS
from ..pose.skeleton import Skeleton
from .envelope import draw_shapes
from .hands import hand_shapes, without_holes
from .ops import convex, fill_holes, resize_mask
from .outlines import BODY, POSSIBLE, head_shape
from .sam import Sam
from .skin import may_be_skin, to_ycrcb

SAM_SIDE = 1024
CONTEXT = 0.7  # torso lengths round the body
SAME_CLOTH = 30  # of 255
SPECK = 0.015  # of the whole mask
RIM = 6  # pixels at the picture's edge, where SAM's masks fray
MISSED_POINTS = 4  # of the six down the trunk's sides
ENCLOSED = 0.9  # of a print, by its garment's hull
STABLE = 0.82  # share of a mask that survives a stricter threshold


def segment_garment(sam: Sam, frame: Array, skeleton: Skeleton, category: Category) -> Array:
    """The garment's mask, at the frame's size. Empty if SAM finds nothing that could be one."""
    body = np.vstack([*BODY.shapes(skeleton), head_shape(skeleton)])
    view = View.capped(Box.around(body, CONTEXT * skeleton.torso).clipped(size_of(frame)), SAM_SIDE)
    picture = view.picture(frame)
    sam.look_at(picture)
    mask = np.zeros(frame.shape[:2], bool)
    mask[view.box.slices] = resize_mask(_find_garment(sam, picture, skeleton, category, view), view.box.size)
    return mask


def _find_garment(sam: Sam, picture: Array, skeleton: Skeleton, category: Category, view: View) -> Array:
    possible = POSSIBLE[category].draw(skeleton, view)
    found = view.blank() > 0
    for prompt in _prompts(skeleton, category):
        inside, perhaps, outside = (_in_view(points, view) for points in prompt)
        if len(inside):
            # A point on a limb helps if the limb is clothed, and its colour tells whether it is.
            contrast = np.abs(_colours(picture, perhaps)[:, None] - _colours(picture, inside)).max(axis=2).min(axis=1)
            inside = np.vstack([inside, perhaps[contrast < SAME_CLOTH]])
            found |= _largest_plausible(sam.masks(inside, outside), possible, outside)
    if category.has_sleeves:
        found |= _round_the_chest(sam, picture, found, possible, skeleton, view)
    hands = draw_shapes(hand_shapes(skeleton), view)
    if category in (Category.UPPER, Category.FULL) and found.any():
        found |= _under_an_open_jacket(sam, found | hands, possible, skeleton, view)
    return without_holes(_without_specks(found & possible), hands)


def _round_the_chest(sam: Sam, picture: Array, found: Array, possible: Array, skeleton: Skeleton, view: View) -> Array:
    """Points that fall on a print or a post miss the garment. It lies round them, as hair or trousers do not."""
    shoulders = skeleton.joints[SHOULDERS]
    hips = skeleton.joints[HIPS]
    beside = np.vstack([shoulders + share * (hips - shoulders) for share in (0.1, 0.4, 0.7)])
    middles = beside.reshape(-1, 2, 2).mean(axis=1).repeat(2, axis=0)
    beside = _in_view(middles + 0.85 * (beside - middles), view)
    beside = beside[~_at(found, beside)]
    beside = beside[~_at(may_be_skin(to_ycrcb(picture)), beside)]
    if len(beside) < MISSED_POINTS:
        return np.zeros_like(found)
    around = _top_at(sam, beside[:2], possible, skeleton, view)
    enclosed = np.count_nonzero(found & convex(around)) >= ENCLOSED * np.count_nonzero(found)
    return around & enclosed


def _under_an_open_jacket(sam: Sam, known: Array, possible: Array, skeleton: Skeleton, view: View) -> Array:
    """Whatever else lies all down the middle of the trunk."""
    neck = skeleton.joints[SHOULDERS].mean(axis=0)
    hips = skeleton.joints[HIPS].mean(axis=0)
    middle = _in_view(neck + np.outer((0.3, 0.45, 0.6), hips - neck), view)
    if len(middle) < 2 or _at(fill_holes(known), middle).any():
        return np.zeros_like(known)
    return _top_at(sam, middle, possible, skeleton, view)


def _top_at(sam: Sam, points: Array, possible: Array, skeleton: Skeleton, view: View) -> Array:
    outside = _in_view(np.array([skeleton.head, *skeleton.joints[KNEES]]), view)
    return _largest_plausible(sam.masks(points, outside), possible, outside)


def _without_specks(mask: Array) -> Array:
    _, labels, figures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return mask & (figures[:, cv2.CC_STAT_AREA] > SPECK * np.count_nonzero(mask)).take(labels.view(np.int32))


def _prompts(skeleton: Skeleton, category: Category) -> list[tuple[Array, Array, Array]]:
    """Points inside, perhaps inside, and outside each piece. A full outfit may be two pieces."""
    joints = skeleton.joints

    def between(first: list[int], second: list[int], share: float) -> Array:
        return joints[first] + share * (joints[second] - joints[first])

    chest, belly = ((pair + pair.mean(axis=0)) / 2 for pair in (between(SHOULDERS, HIPS, s) for s in (0.3, 0.55)))
    seat = np.vstack([joints[HIPS].mean(axis=0), between(HIPS, KNEES, 0.15)])
    upper_arms = between(SHOULDERS, ELBOWS, 0.4)
    forearms = between(ELBOWS, WRISTS, 0.4)
    thighs = between(HIPS, KNEES, 0.75)
    shins = between(KNEES, ANKLES, 0.4)
    ends = np.vstack([skeleton.head, between(KNEES, ANKLES, 1.12)])
    trunk = np.vstack([chest, belly])
    arms = np.vstack([upper_arms, forearms])
    legs = np.vstack([thighs, shins])
    bottoms = seat, legs, np.vstack([ends, chest])
    return {
        Category.UPPER: [(trunk, arms, np.vstack([ends, thighs]))],
        Category.LOWER: [bottoms],
        Category.OUTER: [(np.vstack([trunk, upper_arms]), forearms, ends)],
        Category.FULL: [(trunk, arms, ends), bottoms],
    }[category]


def _largest_plausible(logits: Array, possible: Array, outside: Array) -> Array:
    """SAM reads a prompt as a part, a garment or the whole person. Leaving old cloth behind is the worse mistake."""
    masks = logits > 0
    areas, strict, loose, inside = (
        np.array(list(map(np.count_nonzero, each))) for each in (masks, logits > 1, logits > -1, masks & possible)
    )
    stability = strict / np.maximum(loose, 1)
    # A post in front crosses the whole picture, where no garment can be.
    beyond = (masks & ~possible).max(axis=2)
    on_body = (inside > 0.7 * areas) & ~(beyond[:, :RIM].any(axis=1) & beyond[:, -RIM:].any(axis=1))
    obeys = ~_at(masks.transpose(1, 2, 0), outside).any(axis=0)
    stable = stability > STABLE
    for acceptable in (on_body & stable & obeys, on_body & stable, on_body & obeys & (stability > 0.6)):
        if acceptable.any():
            return masks[np.argmax(areas * acceptable)]
    return np.zeros_like(possible)


def _in_view(points: Array, view: View) -> Array:
    moved = view.points(points)
    return moved[((moved >= 0) & (moved < view.size)).all(axis=1)]


def _at(picture: Array, points: Array) -> Array:
    columns, rows = points.astype(int).T
    return picture[rows, columns]


def _colours(picture: Array, points: Array) -> Array:
    """[points, 3], each the median of a small square."""
    squares = [cv2.getRectSubPix(picture, (9, 9), point) for point in points.astype(int).tolist()]
    return np.array([np.median(square, axis=(0, 1)) for square in squares]).reshape(-1, 3)
