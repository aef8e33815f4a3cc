"""A backbone that is right about the garment, but like Bernini-R draws every window in its own way."""

import cv2
import numpy as np

from boomvvt_core.flow import pixel_grid, places_in, warped
from boomvvt_core.models.base import VideoBackbone


class OwnTakes(VideoBackbone):
    """In each window the cloth lies elsewhere, by about `shift` pixels, and is off by `tint` levels in each colour."""

    def __init__(self, answers, cloth, spec, shift, tint):
        self.answers = answers
        self.cloth = cloth
        self.spec = spec
        self.shift = shift
        self.tint = tint

    def window_spec(self, config):
        return self.spec

    def sample(self, request, prompt, seed, config, on_step):
        random = np.random.default_rng(seed)
        size = self.answers.shape[2:0:-1]
        moved = cv2.resize(
            random.normal(0, self.shift, (6, 4, 2)).astype(np.float32), size, None, 0, 0, cv2.INTER_CUBIC
        )
        tint = cv2.resize(random.normal(0, self.tint, (3, 2, 3)).astype(np.float32), size)
        made = []
        for frame in request.frames:
            cloth = cv2.GaussianBlur(self.cloth[frame].astype(np.float32), (0, 0), 4 * self.shift)[..., None]
            picture = warped(self.answers[frame], pixel_grid(cloth) + cloth * moved, cv2.INTER_CUBIC) + cloth * tint
            made.append(request.view.picture(picture.round().clip(0, 255).astype(np.uint8)))
        return np.array(made)


def jumps(frames, answers, cloth):
    """Levels by which the cloth in each frame differs from the frame before, moved as it moves in the answer."""
    steps = [0.0]
    for frame in range(1, len(frames)):
        before = warped(frames[frame - 1], places_in(answers[frame - 1], answers[frame]))
        steps.append(cv2.absdiff(before, frames[frame])[cloth[frame]].mean())
    return np.array(steps)
