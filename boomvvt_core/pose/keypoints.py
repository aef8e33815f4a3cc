"""Whole-body keypoints as arrays, and ComfyUI's POSE_KEYPOINT form of them."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..geometry import Array, Size, same_shape

# A person is [POINTS, 3] as x, y, score: OpenPose-18, then COCO-WholeBody's feet, face and hands.
NOSE, NECK, R_SHOULDER, R_ELBOW, R_WRIST, L_SHOULDER, L_ELBOW, L_WRIST = range(8)
R_HIP, R_KNEE, R_ANKLE, L_HIP, L_KNEE, L_ANKLE, R_EYE, L_EYE, R_EAR, L_EAR = range(8, 18)
BODY = slice(0, 18)
FEET = slice(18, 24)
FACE = slice(24, 92)
LEFT_HAND = slice(92, 113)
RIGHT_HAND = slice(113, 134)
POINTS = 134
SHOULDERS = [R_SHOULDER, L_SHOULDER]
ELBOWS = [R_ELBOW, L_ELBOW]
WRISTS = [R_WRIST, L_WRIST]
HIPS = [R_HIP, L_HIP]
KNEES = [R_KNEE, L_KNEE]
ANKLES = [R_ANKLE, L_ANKLE]
HEAD = [NOSE, R_EYE, L_EYE, R_EAR, L_EAR]
DETECTED = 0.3

PARTS = {
    "pose_keypoints_2d": BODY,
    "foot_keypoints_2d": FEET,
    "face_keypoints_2d": FACE,
    "hand_left_keypoints_2d": LEFT_HAND,
    "hand_right_keypoints_2d": RIGHT_HAND,
}
OTHERS = "boomvvt_others"  # in an entry: `people` is the chosen person, and these are everyone else's bodies
Entries = list[dict[str, Any]]  # POSE_KEYPOINT: one entry a frame
Crowd = list[Array]  # for each frame, [people, POINTS, 3] in pixels

NOBODY = "Nobody was found in the clip. Use a clip that shows a person's shoulders or hips clearly."
REMEDY = "Use the output of DWPose, SDPose or OpenPose for this very clip."


def seen(points: Array) -> Array:
    return points[..., 2] >= DETECTED


def read_entries(path: Path) -> Entries:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise UserError(f"{path.name} is not a keypoint file in JSON ({error}). {REMEDY}") from None


def canvas_of(entries: Entries) -> Size:
    first = entries if isinstance(entries, dict) else entries[0]
    return int(first["canvas_width"]), int(first["canvas_height"])


def parse(entries: Entries) -> tuple[Crowd, Size]:
    """The people in each frame, in pixels of the canvas, and the canvas's size."""
    try:
        frames = [entries] if isinstance(entries, dict) else entries
        canvas = canvas_of(entries)
        crowd = [np.array([_person(p) for p in frame["people"] or ()]).reshape(-1, POINTS, 3) for frame in frames]
        if min(canvas) < 1:
            raise ValueError("the canvas is empty")
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(
            "The keypoints are not POSE_KEYPOINT: a list with canvas_width, canvas_height and people "
            f"for every frame ({type(error).__name__}: {error}). {REMEDY}"
        ) from None
    # controlnet_aux's OpenPose gives shares of the canvas, not pixels.
    if all(np.abs(people[..., :2]).max(initial=0) <= 2 for people in crowd):
        for people in crowd:
            people[..., :2] *= canvas
    return [people[seen(people[:, BODY]).sum(axis=1) >= 2] for people in crowd], canvas


def fit(entries: Entries, size: Size, frame_count: int) -> Crowd:
    """The people in pixels of a clip. Keypoints from a resized copy of the clip fit it too."""
    crowd, canvas = parse(entries)
    if len(crowd) != frame_count:
        raise UserError(f"The keypoints are for {len(crowd)} frames, but the clip has {frame_count}. {REMEDY}")
    if not same_shape(canvas, size):
        raise UserError(
            f"The keypoints are for a {canvas[0]}x{canvas[1]} picture, but the clip is {size[0]}x{size[1]}. {REMEDY}"
        )
    for people in crowd:
        people[..., :2] *= np.divide(size, canvas)
    return crowd


def to_entries(crowd: Crowd, canvas: Size) -> Entries:
    return [
        {"canvas_width": canvas[0], "canvas_height": canvas[1], "people": [_fields(person) for person in people]}
        for people in crowd
    ]


def chosen_entries(points: Array, others: Crowd, canvas: Size) -> Entries:
    entries = to_entries([person[None][: int(person.any())] for person in points], canvas)
    return [entry | {OTHERS: bodies.tolist()} for entry, bodies in zip(entries, others, strict=True)]


def is_chosen(entries: Entries) -> bool:
    return isinstance(entries, list) and all(isinstance(entry, dict) and OTHERS in entry for entry in entries)


def fit_chosen(entries: Entries, size: Size, frame_count: int) -> tuple[Array, Crowd]:
    """What `chosen_entries` was given, in pixels of a clip."""
    points = [people[0] if len(people) else np.zeros((POINTS, 3)) for people in fit(entries, size, frame_count)]
    scale = *np.divide(size, canvas_of(entries)), 1
    try:
        others = [np.array(entry[OTHERS], np.float32).reshape(-1, BODY.stop, 3) * scale for entry in entries]
    except (TypeError, ValueError):
        raise UserError(f"The keypoints' {OTHERS} are not lists of 18 points. Select the person again.") from None
    return np.array(points, np.float32), others


def _person(fields: dict[str, Any]) -> Array:
    person = np.zeros((POINTS, 3), np.float32)
    for key, part in PARTS.items():
        if fields.get(key) is None or not len(fields[key]):
            continue
        points = np.array(fields[key], np.float32).reshape(-1, 3)
        expected = part.stop - part.start
        if len(points) != expected and not (part == FACE and len(points) == 70):  # OpenPose adds the two eyes
            raise ValueError(f"{key} has {len(points)} points, not {expected}")
        person[part] = points[:expected]
    unplaced = (person[:, :2] == -1).all(axis=1) | (person[:, :2] == 0).all(axis=1)
    person[unplaced | ~np.isfinite(person).all(axis=1)] = 0
    return person


def _fields(person: Array) -> dict[str, list[float]]:
    # Every list is present, if only as zeros: core's drawing node fails on a missing one.
    parts = {key: person[part] for key, part in PARTS.items()}
    parts["face_keypoints_2d"] = np.concatenate([person[FACE], person[[R_EYE, L_EYE]]])
    return {key: points.ravel().tolist() for key, points in parts.items()}
