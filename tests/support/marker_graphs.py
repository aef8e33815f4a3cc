"""Small ONNX graphs with DWPose's real signatures. They find a mannequin by coloured dots on its joints."""

import warnings

import cv2
import numpy as np
import torch
from torch.nn import functional

# OpenPose's index of each of COCO's 17 body points, and the dot that marks it.
COCO = [0, 15, 14, 17, 16, 5, 2, 6, 3, 7, 4, 11, 8, 12, 9, 13, 10]
DOTS = 255 * np.array([
    (1, 0, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1), (1, .5, 0), (.5, 1, 0), (0, 1, .5),
    (0, .5, 1), (.5, 0, 1), (1, 0, .5), (0, 0, .5), (0, .5, 0), (.5, 0, 0), (.5, 0, .5), (.5, .5, 0),
], np.float32)  # fmt: skip


def with_dots(picture, scene, frame):
    for joint, colour in zip(scene.joints(frame)[COCO], DOTS, strict=True):
        cv2.circle(picture, joint.round().astype(int).tolist(), round(scene.torso / 25), colour.tolist(), cv2.FILLED)
    return picture


def likeness(pictures, dots):
    distances = (pictures[:, None] - torch.tensor(dots)[None, :, :, None, None]).pow(2).sum(2)
    return (1 - distances / 70**2).relu()


class Detector(torch.nn.Module):
    """Each cell that shows the nose's dot proposes a box of one size below itself."""

    def __init__(self, height):
        super().__init__()
        self.height = height

    def forward(self, images):
        rows = []
        for stride in (8, 16, 32):
            nose = likeness(images, DOTS[:1])
            score = functional.max_pool2d(nose, stride) * 0.6 + functional.avg_pool2d(nose, stride) * 0.3
            box = [0.5, 0.5 + 0.42 * self.height / stride, *np.log(np.array([0.5, 1]) * self.height / stride)]
            fixed = torch.tensor([*box, 0, 1] + [0] * 79, dtype=torch.float32)
            rows.append(fixed + score.flatten(1)[..., None] * torch.eye(85)[4])
        return torch.cat(rows, dim=1)


class Estimator(torch.nn.Module):
    def __init__(self, whole_body):
        super().__init__()
        self.gain = torch.tensor([1.0] * 17 + [float(whole_body)] * 116)[:, None]

    def forward(self, crops):
        deviation, mean = torch.tensor([[58.395, 57.12, 57.375], [123.675, 116.28, 103.53]])[..., None, None]
        heat = likeness(crops * deviation + mean, DOTS)
        for _ in range(2):
            heat = functional.avg_pool2d(heat, 7, 1, 3)
        profiles = (heat.amax(axis)[:, torch.arange(133) % 17] * 3 * self.gain for axis in (2, 3))
        return tuple(
            functional.interpolate(profile[..., None], scale_factor=(2.0, 1.0), mode="bilinear")[..., 0]
            for profile in profiles
        )


def write_graphs(folder, height=520, whole_body=False, batched=True):
    """`height` is the mannequin's, in pixels of the detector's 640x640 input."""
    folder.mkdir(parents=True, exist_ok=True)
    detector = folder / "yolox_l.onnx"
    estimator = folder / "dw-ll_ucoco_384.onnx"
    names = ["input", "simcc_x", "simcc_y"]
    with torch.inference_mode(False), warnings.catch_warnings(action="ignore"):
        _export(Detector(height), (1, 3, 640, 640), detector, ["images", "output"], {})
        _export(Estimator(whole_body), (1, 3, 384, 288), estimator, names, {n: {0: "batch"} for n in names if batched})
    return detector, estimator


def _export(network, shape, path, names, axes):
    inputs = (torch.zeros(shape),)
    torch.onnx.export(
        network, inputs, path, input_names=names[:1], output_names=names[1:], dynamic_axes=axes, dynamo=False
    )
