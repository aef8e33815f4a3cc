"""A drawn mannequin that walks and turns, with exact keypoints and masks."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry import Array, Size
from ..pose.keypoints import BODY, POINTS

Colour = tuple[int, int, int]
SKIN = (224, 178, 148)
HAIR = (70, 45, 30)
# The joints at rest, as (to the mannequin's left, down, forward) in torso lengths from the neck.
REST = np.array([
    (0, -0.42, 0.16), (0, 0, 0),
    (-0.3, 0, 0), (-0.42, 0.52, 0), (-0.5, 1, 0.05), (0.3, 0, 0), (0.42, 0.52, 0), (0.5, 1, 0.05),
    (-0.18, 1, 0), (-0.2, 1.82, 0), (-0.2, 2.64, 0), (0.18, 1, 0), (0.2, 1.82, 0), (0.2, 2.64, 0),
    (-0.07, -0.49, 0.13), (0.07, -0.49, 0.13), (-0.16, -0.46, 0), (0.16, -0.46, 0),
])  # fmt: skip
SWING = np.array([0, 0, 0, 0.15, 0.3, 0, -0.15, -0.3, 0, -0.15, -0.3, 0, 0.15, 0.3, 0, 0, 0, 0])
ARMS = [[2, 3, 4], [5, 6, 7]]
FLANKS = [[2, 8, 9, 10], [5, 11, 12, 13]]


@dataclass(frozen=True)
class Piece:
    """Reaches are in bones: along the arm from the shoulder (0 to 2), and down the body from it (0 to 3)."""

    colour: Colour
    top: float
    hem: float
    sleeve: float = 0
    flare: float | None = None  # half-width at the hem in torso lengths; None follows each leg


VEST = Piece((235, 235, 225), 0, 1)
COAT = Piece((170, 40, 50), 0, 2.2, sleeve=2, flare=0.6)
SHORTS = Piece((50, 80, 160), 0.85, 1.4)
LONG_SKIRT = Piece((235, 170, 30), 0.85, 2.85, flare=0.85)


@dataclass(frozen=True)
class Scene:
    size: Size = (192, 256)
    frames: int = 17
    turn: float = 0  # whole turns over the clip
    travel: float = 0.1  # share of the width that it crosses
    heading: float = 0  # whole turns from facing the camera, at the start
    stride: float = 0  # radians into the walk, at the start

    @property
    def torso(self) -> float:
        return self.size[1] / 4.3

    def time(self, frame: int) -> float:
        return frame / max(self.frames - 1, 1)

    def yaw(self, frame: int) -> float:
        return math.tau * (self.heading + self.turn * self.time(frame))

    def joints(self, frame: int) -> Array:
        """[18, 2] in OpenPose's order."""
        time = self.time(frame)
        yaw = self.yaw(frame)
        sideways, down, forward = REST.T
        across = sideways * math.cos(yaw) + (forward + SWING * math.sin(self.stride + frame / 4)) * math.sin(yaw)
        neck = self.size[0] * (0.5 + self.travel * (time - 0.5)), 1.1 * self.torso
        return neck + np.column_stack([across, down]) * self.torso

    def keypoints(self, frame: int) -> Array:
        """[POINTS, 3], body only."""
        person = np.zeros((POINTS, 3), np.float32)
        person[BODY] = np.column_stack([self.joints(frame), np.ones(18)])
        return person

    def picture(self, frame: int, outfit: list[Piece]) -> Array:
        """`outfit` is drawn in order, so from the inside out."""
        rows, columns = np.indices(self.size[::-1]) // (self.size[1] // 16)
        picture = np.where((rows + columns)[..., None] % 2, (168, 182, 176), (150, 166, 162)).astype(np.uint8)
        picture[self.mask(frame, Piece(SKIN, 0, 3, sleeve=2), padding=0)] = SKIN
        joints = self.joints(frame)
        head = joints[1] - (0, 0.42 * self.torso)
        self._stroke(picture, joints[1], head, 0.07, SKIN)
        self._stroke(picture, head, head - (0, 0.08 * self.torso), 0.19, SKIN if joints[5, 0] > joints[2, 0] else HAIR)
        for piece in outfit:
            picture[self.mask(frame, piece)] = piece.colour
        return picture

    def mask(self, frame: int, piece: Piece, padding: float = 0.03) -> Array:
        joints = self.joints(frame)
        canvas = np.zeros(self.size[::-1], np.uint8)

        def along(line: list[int], reach: float) -> Array:
            return np.array([np.interp(reach, range(len(line)), axis) for axis in joints[line].T])

        for lines, first, last, radius in ((ARMS, 0, piece.sleeve, 0.07), (FLANKS, piece.top, piece.hem, 0.1)):
            for line in lines if last else ():
                for reach in np.arange(first + 0.1, last - 0.1, 0.05):
                    self._stroke(canvas, along(line, reach), along(line, reach + 0.05), radius + padding, (1, 1, 1))
        corners = []
        for reach, half_width in ((piece.top, 0.2), (piece.hem, piece.flare) if piece.flare else (1, 0.2)):
            sides = np.array([along(line, reach) for line in FLANKS])
            corners += [*sides, *(sides.mean(axis=0) + np.outer((-1, 1), (half_width * self.torso, 0)))]
        return cv2.fillConvexPoly(canvas, cv2.convexHull(np.array(corners).round().astype(np.int32)), (1,)) > 0

    def garment_photo(self, piece: Piece) -> Array:
        return np.where(self.mask(0, piece)[..., None], piece.colour, 255).astype(np.uint8)

    def _stroke(self, canvas: Array, start: Array, end: Array, radius: float, colour: Colour) -> None:
        ends = (point.round().astype(int).tolist() for point in (start, end))
        cv2.line(canvas, next(ends), next(ends), colour, max(round(2 * radius * self.torso), 1))
