"""A node pack that stands in for the weights of SDPose and SAM 3, and gives known answers in their formats."""

import numpy as np
import torch
from comfy_extras.nodes_sdpose import _to_openpose_frames


class KnownKeypoints:
    RETURN_TYPES = ("POSE_KEYPOINT",)
    FUNCTION = "run"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"image": ("IMAGE",), "file": ("STRING",)}}

    def run(self, image, file):
        height, width = image.shape[1:3]
        coco = np.load(file)["coco"]  # [frames, 17, 2] as shares of the picture
        points = np.full((len(coco), 1, 133, 2), -1.0)
        scores = np.zeros((len(coco), 1, 133))
        points[:, 0, :17] = coco * (width, height)
        scores[:, 0, :17] = 0.9
        return (_to_openpose_frames(points, scores, height, width),)


class KnownMasks(KnownKeypoints):
    RETURN_TYPES = ("MASK",)

    def run(self, image, file):
        masks = torch.tensor(np.load(file)["masks"]).float()
        return (torch.nn.functional.interpolate(masks[:, None], image.shape[1:3])[:, 0],)


NODE_CLASS_MAPPINGS = {"KnownKeypoints": KnownKeypoints, "KnownMasks": KnownMasks}
