"""Whole-body keypoints as arrays, and ComfyUI's POSE_KEYPOINT form of them."""

import json
import re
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
MID_HIP = 8  # OpenPose's 25 points are the body and the feet, with this one among them
LARGEST_SHARE = 4  # of the canvas; a part whose numbers are mostly below it is not in pixels
FARTHEST = 1  # canvases outside the canvas; a point beyond that is no joint's place
LONGEST_CANVAS = 2**16  # pixels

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
    """From one file, or from a folder with one for each frame, as OpenPose writes."""
    if not path.is_dir():
        return _read_json(path)
    files = sorted(path.glob("[!.]*.json"), key=_by_number)
    if not files:
        raise UserError(f"{path} holds no .json file. {REMEDY}")
    return [entry for file in files for entry in _listed(_read_json(file))]


def canvas_of(entries: Entries, unstated: Size | None = None) -> Size:
    """OpenPose's own files state none, and are in pixels of the video that it was given."""
    first = _listed(entries)[0]
    if unstated and "canvas_width" not in first:
        return unstated
    canvas = int(first["canvas_width"]), int(first["canvas_height"])
    if not 1 <= min(canvas) <= max(canvas) <= LONGEST_CANVAS:
        raise ValueError(f"the canvas is {canvas[0]}x{canvas[1]}")
    return canvas


def parse(entries: Entries, unstated: Size | None = None) -> tuple[Crowd, Size]:
    """The people in each frame, in pixels of the canvas, and the canvas's size."""
    try:
        canvas = canvas_of(entries, unstated)
        return [_people(entry, canvas) for entry in _listed(entries)], canvas
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UserError(
            "The keypoints are not POSE_KEYPOINT: a list with canvas_width, canvas_height and people "
            f"for every frame ({type(error).__name__}: {error}). {REMEDY}"
        ) from None


def fit(entries: Entries, size: Size, frame_count: int, stored_size: Size | None = None) -> Crowd:
    """The people in pixels of a clip. Keypoints from a resized copy fit it too, as do those of its `stored_size`."""
    stored_size = stored_size or size
    crowd, canvas = parse(entries, stored_size)
    if len(crowd) != frame_count:
        raise UserError(f"The keypoints are for {len(crowd)} frames, but the clip has {frame_count}. {REMEDY}")
    if not (same_shape(canvas, size) or same_shape(canvas, stored_size)):
        raise UserError(
            f"The keypoints are for a {canvas[0]}x{canvas[1]} picture, but the clip is {size[0]}x{size[1]}. {REMEDY}"
        )
    if "canvas_width" not in _listed(entries)[0]:
        _check_within(crowd, canvas)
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


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot open {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path.name} is not a keypoint file in JSON ({error}). {REMEDY}") from None


def _by_number(file: Path) -> str:
    """Frame 9 comes before frame 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.name)


def _listed(entries: Any) -> Entries:
    return entries if isinstance(entries, list) else [entries]


@np.errstate(over="ignore")  # such a point is dropped
def _people(entry: dict[str, Any], canvas: Size) -> Array:
    own = canvas_of([entry], canvas)
    people = np.array([_person(fields, own) for fields in entry["people"] or ()], np.float32).reshape(-1, POINTS, 3)
    people[..., :2] *= np.divide(canvas, own)
    if "canvas_width" in entry:  # without one, such points show that the file is another picture's
        people[(np.abs(people[..., :2] / canvas - 0.5) > FARTHEST + 0.5).any(axis=2)] = 0
    return people[seen(people[:, BODY]).sum(axis=1) >= 2]


def _person(fields: dict[str, Any], canvas: Size) -> Array:
    person = np.zeros((POINTS, 3), np.float32)
    for key, part in PARTS.items():
        if fields.get(key) is None or not len(fields[key]):
            continue
        points = _in_pixels(np.array(fields[key], np.float32).reshape(-1, 3), canvas)
        expected = part.stop - part.start
        if part == BODY and len(points) == 25:
            person[: FEET.stop] = np.delete(points, MID_HIP, axis=0)
        elif len(points) == expected or (part == FACE and len(points) == 70):  # OpenPose adds the two eyes
            person[part] = points[:expected]
        else:
            raise ValueError(f"{key} has {len(points)} points, not {expected}")
    return person


def _in_pixels(points: Array, canvas: Size) -> Array:
    """Some tools give shares of the canvas, and some give them for the body alone. Unplaced points become zero."""
    unplaced = (points[:, :2] == -1).all(axis=1) | (points[:, :2] == 0).all(axis=1)
    points[unplaced | ~np.isfinite(points).all(axis=1)] = 0
    judged = points[seen(points)] if seen(points).any() else points[~unplaced]
    if 2 * (np.abs(judged[:, :2]) < LARGEST_SHARE).all(axis=1).sum() > len(judged):
        points[:, :2] *= canvas
    return points


def _check_within(crowd: Crowd, canvas: Size) -> None:
    """OpenPose places no joint outside its picture."""
    joints = np.concatenate([people[:, BODY][seen(people[:, BODY]), :2] for people in crowd])
    if (np.abs(joints / canvas - 0.5) > 0.55).any():
        raise UserError(
            f"The keypoints state no canvas_width, and lie outside the clip's {canvas[0]}x{canvas[1]}. {REMEDY}"
        )


def _fields(person: Array) -> dict[str, list[float]]:
    # Every list is present, if only as zeros: core's drawing node fails on a missing one.
    parts = {key: person[part] for key, part in PARTS.items()}
    parts["face_keypoints_2d"] = np.concatenate([person[FACE], person[[R_EYE, L_EYE]]])
    return {key: points.ravel().tolist() for key, points in parts.items()}
