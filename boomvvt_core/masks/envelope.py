"""A garment's shape as widths along the body, so that it can be measured in one pose and drawn in any other.

Three kinds of line run through a skeleton: the arms (shoulder 0, elbow 1, wrist 2), the flanks (shoulder 0, hip 1,
knee 2, ankle 3) and the centre line between the flanks. Each is cut into cells of an eighth of a bone, and an envelope
gives every cell a half-width in torso lengths. Left and right share their values, since detectors confuse them.
"""

from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from typing import Self

import cv2
import numpy as np

from ..geometry import Array, View, disc
from ..pose.keypoints import ANKLES, ELBOWS, HIPS, KNEES, SHOULDERS, WRISTS
from ..pose.skeleton import Skeleton

ARM_STATIONS = np.arange(0, 21) / 8  # on to the fingertips
FLANK_STATIONS = np.arange(-3, 29) / 8  # from a raised collar to the floor
SLEEVE = 0.25  # cloth nearer than this to an arm, and nearer to it than to a flank, moves with the arm alone
CUFF = 2.25  # the station past which cloth beside a hand belongs to the body
Knots = list[tuple[float, float]]  # (station, half-width)


@dataclass(frozen=True, eq=False)
class Envelope:
    arm: Array
    flank: Array
    centre: Array  # where it is not zero, cloth spans from flank to flank

    @classmethod
    def through(cls, arm: Knots, flank: Knots, centre: Knots) -> Self:
        def widths(stations: Array, knots: Knots) -> Array:
            cells = (stations[1:] + stations[:-1]) / 2
            places, values = np.transpose(knots or [(0, 0)])
            return np.interp(cells, places, values, left=0, right=0)

        return cls(widths(ARM_STATIONS, arm), widths(FLANK_STATIONS, flank), widths(FLANK_STATIONS, centre))

    def __or__(self, other: "Envelope") -> "Envelope":
        pairs = (self.arm, other.arm), (self.flank, other.flank), (self.centre, other.centre)
        return Envelope(*(np.maximum(*pair) for pair in pairs))

    def shapes(self, skeleton: Skeleton) -> list[Array]:
        """Sets of points, in the frame, whose hulls make up the garment."""
        arms, flanks = _lines(skeleton)
        sleeves = _cells(arms, self.arm * skeleton.torso)
        sides = _cells(flanks, self.flank * skeleton.torso)
        middle = _cells(flanks.mean(axis=0, keepdims=True), self.centre * skeleton.torso)
        spanned = np.concatenate([*sides, *middle], axis=1)[self.centre > 0]
        shapes = [*sleeves[:, self.arm > 0].reshape(-1, 4, 2), *sides[:, self.flank > 0].reshape(-1, 4, 2), *spanned]
        # Cells alone leave a notch in a sharply bent joint.
        for joints, width in (
            (SHOULDERS, self.arm[0]),
            (ELBOWS, self.arm[7:9].min()),
            (KNEES, self.flank[18:21].min()),
        ):
            if width:
                shapes += [disc(joint, min(width, SLEEVE) * skeleton.torso) for joint in skeleton.joints[joints]]
        return shapes

    def draw(self, skeleton: Skeleton, view: View) -> Array:
        return draw_shapes(self.shapes(skeleton), view)


def draw_shapes(shapes: list[Array], view: View) -> Array:
    canvas = view.blank()
    if shapes:
        points = view.points(np.concatenate(shapes)).round().astype(np.int32)
        for start, stop in pairwise(accumulate(map(len, shapes), initial=0)):
            cv2.fillConvexPoly(canvas, cv2.convexHull(points[start:stop]), (1,))
    return canvas > 0


def measure(garment: Array, skeleton: Skeleton, view: View, sleeves: bool) -> Envelope:
    """The envelope that holds `garment`, a mask in `view`."""
    arms, flanks = (view.points(line) for line in _lines(skeleton))
    torso = skeleton.torso * view.scale
    rows, columns = np.nonzero(garment)
    pixels = np.column_stack([columns, rows]).astype(np.float32)
    arm_cell, from_arm = _nearest_cell(pixels, arms)
    flank_cell, from_flank = _nearest_cell(pixels, flanks)
    centre_cell, from_centre = _nearest_cell(pixels, flanks.mean(axis=0, keepdims=True))
    between = cv2.fillPoly(view.blank(), [np.vstack([flanks[0], flanks[1, ::-1]]).astype(np.int32)], (1,))[
        rows, columns
    ]
    on_arm = (from_arm < from_flank) & (ARM_STATIONS[arm_cell] < CUFF) & sleeves
    on_body = ~(on_arm & (from_arm < SLEEVE * torso))

    def widest(cells: Array, distances: Array, counted: Array, stations: Array) -> Array:
        widths = np.zeros(len(stations) - 1)
        np.maximum.at(widths, cells[counted], distances[counted] / torso + 0.01)
        return widths

    spans = widest(centre_cell, from_centre, from_centre < max(0.02 * torso, 1), FLANK_STATIONS) > 0
    outer = np.where((between > 0) & spans[flank_cell], 0, from_flank)  # cloth between the flanks adds no width
    return Envelope(
        widest(arm_cell, from_arm, on_arm, ARM_STATIONS),
        widest(flank_cell, outer, on_body, FLANK_STATIONS),
        _without_dents(widest(centre_cell, from_centre, on_body, FLANK_STATIONS) * spans) * spans,
    )


def _without_dents(widths: Array) -> Array:
    """The least convex outline round them. An arm hides cloth on the keyframe that shows once it has moved."""
    outline = widths.copy()
    for first, last in combinations(np.flatnonzero(widths), 2):
        between = slice(first, last + 1)
        outline[between] = np.maximum(outline[between], np.linspace(widths[first], widths[last], last - first + 1))
    return outline


def segment_distances(pixels: Array, starts: Array, ends: Array) -> Array:
    """[pixels, segments]."""
    along = ends - starts
    offsets = pixels[:, None] - starts
    share = np.clip((offsets * along).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1e-6), 0, 1)
    return np.linalg.norm(offsets - share[..., None] * along, axis=2)


def _nearest_cell(pixels: Array, lines: Array) -> tuple[Array, Array]:
    distances = segment_distances(pixels, lines[:, :-1].reshape(-1, 2), lines[:, 1:].reshape(-1, 2))
    return distances.argmin(axis=1) % (lines.shape[1] - 1), distances.min(axis=1)


def _lines(skeleton: Skeleton) -> tuple[Array, Array]:
    """The arms and the flanks, each [2 sides, stations, 2]."""
    joints = skeleton.joints
    reach = skeleton.down * skeleton.torso
    arm = [joints[SHOULDERS], joints[ELBOWS], joints[WRISTS], 2 * joints[WRISTS] - joints[ELBOWS]]
    flank = [joints[SHOULDERS] - reach, *joints[[SHOULDERS, HIPS, KNEES, ANKLES]], 2 * joints[ANKLES] - joints[KNEES]]

    def sampled(knots: Array, stations: Array) -> Array:
        bone = stations.astype(int)
        return (knots[bone] + (knots[bone + 1] - knots[bone]) * (stations - bone)[:, None, None]).transpose(1, 0, 2)

    return sampled(np.array(arm), ARM_STATIONS), sampled(np.array(flank), FLANK_STATIONS + 1)


def _cells(lines: Array, half_widths: Array) -> Array:
    """[lines, cells, 4 corners, 2]."""
    along = np.gradient(lines, axis=1)
    across = along[..., ::-1] * (-1, 1) / np.maximum(np.linalg.norm(along, axis=2, keepdims=True), 1e-6)
    ends = np.arange(len(half_widths))[:, None] + (0, 0, 1, 1)
    return lines.take(ends, axis=1) + across.take(ends, axis=1) * np.outer(half_widths, (-1, 1, -1, 1))[..., None]
