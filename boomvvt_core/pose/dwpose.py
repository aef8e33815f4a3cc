"""DWPose: YOLOX finds people, then RTMPose finds 133 points on each. Constants follow DWPose's annotator/dwpose."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ..errors import UserError
from ..geometry import Array, size_of
from ..messages import LOG
from .keypoints import NECK, POINTS, SHOULDERS
from .onnx_graph import open_graph

DETECTOR_SIZE = 640, 640
ESTIMATOR_SIZE = 288, 384
STRIDES = (8, 16, 32)
PERSON_SCORE = 0.3
OVERLAP = 0.45
PADDING_GREY = 114
BOX_PADDING = 1.25
BINS_PER_PIXEL = 2
MEAN, DEVIATION = np.array([(123.675, 116.28, 103.53), (58.395, 57.12, 57.375)], np.float32)
# COCO-WholeBody's index for each of our points. COCO has no neck; ours is filled in afterwards.
FROM_COCO = [0, 0, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3, *range(17, 133)]


class DWPose:
    """Both networks get RGB, as DWPose's own annotator gives them."""

    def __init__(self, detector: Path, estimator: Path, device: str) -> None:
        self.files = detector, estimator
        self.device = device
        self.detector = open_graph(detector, device)
        self.estimator = open_graph(estimator, device)
        if self.detector.output_ranks(DETECTOR_SIZE) != [3]:
            raise UserError(f"{detector.name} is not a YOLOX person detector. Choose yolox_l.onnx.")
        if self.estimator.output_ranks(ESTIMATOR_SIZE) != [3, 3]:
            raise UserError(f"{estimator.name} is not a DWPose estimator. Choose dw-ll_ucoco_384.onnx.")
        if self.estimator.is_slow:
            LOG.warning(self.estimator.status)

    def __call__(self, frames: Sequence[Array]) -> list[Array]:
        """[people, POINTS, 3] for each frame."""
        boxes = self._find_people(frames)
        found = [(frame, box) for frame, each in zip(frames, boxes, strict=True) for box in each]
        people = self._find_points(found) if found else np.zeros((0, POINTS, 3), np.float32)
        return np.split(people, np.cumsum([len(each) for each in boxes])[:-1])

    def _find_people(self, frames: Sequence[Array]) -> list[Array]:
        """[people, 4] as centre x, centre y, width, height, for each frame."""
        width, height = self.detector.input_size(DETECTOR_SIZE)
        frame_width, frame_height = size_of(frames[0])
        scale = min(width / frame_width, height / frame_height)
        inner = int(frame_width * scale), int(frame_height * scale)
        batch = np.full((len(frames), height, width, 3), PADDING_GREY, np.uint8)
        batch[:, : inner[1], : inner[0]] = [cv2.resize(frame, inner) for frame in frames]
        cells = np.array([(x, y, s) for s in STRIDES for y in range(height // s) for x in range(width // s)])
        boxes = []
        for raw in self.detector(batch)[0]:
            scores = raw[:, 4] * raw[:, 5]  # an object, and of class 0
            likely = scores > PERSON_SCORE
            strides = cells[likely, 2:] / scale
            centres = (raw[likely, :2] + cells[likely, :2]) * strides
            sizes = np.exp(raw[likely, 2:4]) * strides
            kept = cv2.dnn.NMSBoxes(np.hstack([centres - sizes / 2, sizes]).tolist(), scores[likely], 0, OVERLAP)
            boxes.append(np.hstack([centres, sizes])[list(kept)])
        return boxes

    def _find_points(self, found: list[tuple[Array, Array]]) -> Array:
        size = self.estimator.input_size(ESTIMATOR_SIZE)
        boxes = np.array([box for _, box in found])
        steps = (boxes[:, 2:] * BOX_PADDING / size).max(axis=1)  # frame pixels to one of the crop's
        origins = boxes[:, :2] - np.outer(steps, size) / 2
        crops = [
            cv2.warpAffine(frame, np.column_stack([np.eye(2), -origin]) / step, size)
            for (frame, _), origin, step in zip(found, origins, steps, strict=True)
        ]
        across, down = self.estimator((np.array(crops) - MEAN) / DEVIATION)
        if across.shape[1] != POINTS - 1:
            raise UserError(f"{self.estimator.name} is not a whole-body estimator. Choose dw-ll_ucoco_384.onnx.")
        places = np.stack([across.argmax(axis=2), down.argmax(axis=2)], axis=2) / BINS_PER_PIXEL
        scores = np.minimum(across.max(axis=2), down.max(axis=2))
        people = np.dstack([places * steps[:, None, None] + origins[:, None], scores])[:, FROM_COCO]
        people[:, NECK, :2] = people[:, SHOULDERS, :2].mean(axis=1)
        people[:, NECK, 2] = people[:, SHOULDERS, 2].min(axis=1)
        people[people[..., 2] <= 0] = 0
        return people.astype(np.float32)
