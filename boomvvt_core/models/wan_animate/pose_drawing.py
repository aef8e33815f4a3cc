"""The skeleton picture that Wan-Animate was trained on. Constants follow Wan2.2's human_visualization.py."""

import colorsys
import math

import cv2
import numpy as np

from ...geometry import Array, View
from ...pose.keypoints import BODY, FEET, LEFT_HAND, RIGHT_HAND

DRAWN_FROM = 0.5
LIMBS = (
    (1, 2), (1, 5), (2, 3), (3, 4), (5, 6), (6, 7), (1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13),
    (1, 0), (0, 14), (14, 16), (0, 15), (15, 17), (13, 18), (10, 19),
)  # fmt: skip
WHEEL = [tuple(round(255 * c) for c in colorsys.hsv_to_rgb(step / 18, 1, 1)) for step in range(18)]
COLOURS = (*WHEEL, (200, 200, 0), (100, 100, 0))
FINGER_BONES = tuple((0 if tip % 4 == 1 else tip - 1, tip) for tip in range(1, 21))


def draw_pose(person: Array, view: View) -> Array:
    canvas = np.zeros((view.size[1], view.size[0], 3), np.uint8)
    person = np.column_stack([view.points(person[:, :2]), person[:, 2]])
    stroke = max(min(view.size) // 200 - 1, 1)
    toes = person[FEET].reshape(2, 3, 3)[:, :2]
    # A toe point that is missing outright lies at the origin, and would drag the mean there.
    toes = toes.mean(axis=1) * (toes[..., 2] > 0).all(axis=1, keepdims=True)
    _draw_body(canvas, np.concatenate([person[BODY], toes]), stroke)
    for hand in (LEFT_HAND, RIGHT_HAND):
        _draw_hand(canvas, person[hand], max(stroke // 2, 1))
    return canvas


def _draw_body(canvas: Array, points: Array, stroke: int) -> None:
    drawn = points[:, 2] >= DRAWN_FROM
    for (a, b), colour in zip(LIMBS, COLOURS, strict=False):
        if drawn[a] and drawn[b]:
            dx, dy = points[a, :2] - points[b, :2]
            centre = _pixel((points[a] + points[b]) / 2)
            axes = (int(math.hypot(dx, dy) / 2), stroke)
            angle = int(math.degrees(math.atan2(dy, dx)))
            outline = np.asarray(cv2.ellipse2Poly(centre, axes, angle, 0, 360, 1))
            cv2.fillConvexPoly(canvas, outline, [int(0.6 * c) for c in colour])
    for index in np.flatnonzero(drawn):
        cv2.circle(canvas, _pixel(points[index]), stroke, COLOURS[index], cv2.FILLED)


def _draw_hand(canvas: Array, points: Array, stroke: int) -> None:
    drawn = (points[:, 2] >= DRAWN_FROM) & (points[:, :2] >= 1).all(axis=1)
    for index, (a, b) in enumerate(FINGER_BONES):
        if drawn[a] and drawn[b]:
            colour = [255 * c for c in colorsys.hsv_to_rgb(index / len(FINGER_BONES), 1, 1)]
            cv2.line(canvas, _pixel(points[a]), _pixel(points[b]), colour, stroke)
    for point in points[drawn]:
        cv2.circle(canvas, _pixel(point), stroke, (0, 0, 255), cv2.FILLED)


def _pixel(point: Array) -> tuple[int, int]:
    return int(point[0]), int(point[1])
