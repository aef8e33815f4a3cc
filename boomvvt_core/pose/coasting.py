"""Carrying the pose by optical flow into frames where the detector finds nobody, such as a walk-in or a profile."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from ..flow import flow_to, pixel_grid, warped
from ..geometry import Array, Box, View
from ..media.clip import Clip
from ..spans import runs, split
from .keypoints import ANKLES, BODY, HIPS, KNEES, SHOULDERS
from .skeleton import Skeleton
from .subject import Subject

LONGEST = 1.0  # seconds from the last detection; flow drifts
FLOW_SIDE = 384
LIMB_WIDTH = 0.15  # torso lengths
JOINT_REACH = 0.15  # torso lengths round a joint whose flow moves it
SAME_PICTURE = 12  # mean levels by which the body may differ from the frame before, once its motion is undone
SAME_CLOTHES = 25  # levels by which its mean colour may drift from that at the last detection


def coasted(subject: Subject, clip: Clip) -> Subject:
    """It stops where the body leaves the picture, fades or is hidden."""
    points = subject.points.copy()
    torso = subject.torso.copy()
    facing = subject.facing.copy()
    view = View.capped(Box.whole(clip.size), FLOW_SIDE)
    for path in _paths(subject):
        in_order = sorted(path)
        pictures = dict(zip(in_order, map(view.picture, clip.frames(in_order)), strict=True))
        start = path[0]
        poses = _followed(subject.skeleton(start), [pictures[frame] for frame in path], view)
        for frame, joints in zip(path[1:], poses, strict=False):
            points[frame, BODY] = np.column_stack([joints, subject.points[start, BODY, 2]])
            torso[frame] = torso[start]
            facing[frame] = facing[start]
    return replace(subject, points=points, torso=torso, facing=facing)


def _paths(subject: Subject) -> Iterator[range]:
    """Each starts on a detection and runs into a gap. A gap between two detections is shared."""
    most = round(LONGEST * subject.rate)
    for shot in split(range(len(subject)), subject.cuts):
        for run in runs(~subject.present[shot]):
            first = shot.start + run.start
            stop = shot.start + run.stop
            middle = stop if stop == shot.stop else first if first == shot.start else (first + stop) // 2
            if first > shot.start:
                yield range(first - 1, min(first + most, middle))
            if stop < shot.stop:
                yield range(stop, max(stop - most, middle) - 1, -1)


def _followed(skeleton: Skeleton, pictures: list[Array], view: View) -> Iterator[Array]:
    """The joints in each picture after the first."""
    joints = view.points(skeleton.joints)
    torso = skeleton.torso * view.scale
    grid = pixel_grid(pictures[0])
    body = _drawn(joints, torso, view)
    if min(view.size) < 16 or not body.any():  # the least that DIS takes
        return
    colour = pictures[0][body].mean(axis=0)
    for before, after in pairwise(pictures):
        flow = flow_to(after, before)
        moved_back = warped(after, grid + flow)
        if cv2.absdiff(before, moved_back)[body].mean() > SAME_PICTURE:
            return
        overall = np.median(flow[body], axis=0)
        for joint in joints:
            near = body & (np.linalg.norm(grid - joint, axis=2) < JOINT_REACH * torso)
            joint += np.median(flow[near], axis=0) if near.any() else overall
        body = _drawn(joints, torso, view)
        if not body.any() or np.abs(after[body].mean(axis=0) - colour).max() > SAME_CLOTHES:
            return
        yield view.box.corners[0] + joints * np.divide(view.box.size, view.size)


def _drawn(joints: Array, torso: float, view: View) -> Array:
    """The trunk and the legs."""
    canvas = view.blank()
    flanks = joints[[SHOULDERS, HIPS, KNEES, ANKLES]].transpose(1, 0, 2).round().astype(np.int32, order="C")
    cv2.fillConvexPoly(canvas, cv2.convexHull(flanks[:, :2].reshape(-1, 2)), (1,))
    cv2.polylines(canvas, list(flanks), False, (1,), max(round(LIMB_WIDTH * torso), 1))
    return canvas > 0
