"""A known answer as a real video model would return it."""

import cv2
import numpy as np

from boomvvt_core.masks.ops import soft_edged

CAST = (4, 1, -5)  # levels
DRIFT = (1.2, -0.8)  # pixels
SOFTNESS = 0.9  # pixels
REDRAWN = 0.012  # torso lengths by which all that is not cloth is warped


def flawed(answer, cloth, skeleton, frame):
    """Soft, with no grain, a colour cast and a drift, and with the hands, hair and background drawn afresh."""
    height, width = answer.shape[:2]
    random = np.random.default_rng(frame)
    cells = max(round(width / (0.1 * skeleton.torso)), 2)
    warp = cv2.resize(
        random.normal(0, REDRAWN * skeleton.torso, (cells, cells, 2)), (width, height), interpolation=cv2.INTER_CUBIC
    )
    warp *= 1 - soft_edged(cloth, 0.06 * skeleton.torso)[..., None]
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + warp + DRIFT
    redrawn = cv2.remap(answer, grid.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return (cv2.GaussianBlur(redrawn, (0, 0), SOFTNESS) + np.array(CAST)).clip(0, 255).astype(np.uint8)
