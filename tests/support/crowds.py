"""Several mannequins on one stage, each on a path of its own."""

from dataclasses import dataclass

import cv2
import numpy as np

from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import Piece, Scene
from boomvvt_core.pose.keypoints import to_entries

STAGE = (480, 256)
RATE = 16
FIGURE = Scene(frames=1, travel=0)
RED = Piece((190, 40, 40), 0, 1.1, 2)
GREEN = Piece((40, 160, 70), 0, 1.1, 2)
TROUSERS = Piece((40, 50, 110), 0.85, 3)


@dataclass
class Walker:
    top: Piece
    path: list  # x of the neck in each frame, or None when off stage
    scale: float = 0.9  # the larger is the nearer

    def placement(self, frame):
        return np.array([[self.scale, 0, self.path[frame] - 96 * self.scale], [0, self.scale, 80 * (1 - self.scale)]])

    def keypoints(self, frame):
        person = FIGURE.keypoints(0)
        if self.path[frame] is None:
            return 0 * person
        person[:18, :2] = np.column_stack([person[:18, :2], np.ones(18)]) @ self.placement(frame).T
        return person

    def drawn(self, frame):
        """The figure on the stage, and where it is."""
        picture = FIGURE.picture(0, [TROUSERS, self.top])
        solid = ~np.isin(picture[..., 0], (168, 150))  # the backdrop's two tones
        moved = cv2.warpAffine(np.dstack([picture, solid]), self.placement(frame), STAGE, flags=cv2.INTER_NEAREST)
        return moved[..., :3], moved[..., 3] > 0


def frame_of(walkers, frame, wall=205):
    """The picture, and the index of the walker that shows at each pixel, or -1."""
    picture = np.full((*STAGE[::-1], 3), wall, np.uint8)
    shown = np.full(STAGE[::-1], -1)
    for index in np.argsort([walker.scale for walker in walkers], kind="stable"):
        if walkers[index].path[frame] is not None:
            figure, solid = walkers[index].drawn(frame)
            picture[solid] = figure[solid]
            shown[solid] = index
    return picture, shown


def filmed(walkers, path, cuts=(), missed=()):
    """The clip, and keypoints in a shuffled order. `missed` has (walker's index, frame) for what the detector loses."""
    frames = range(len(walkers[0].path))
    random = np.random.default_rng(0)
    crowd = []
    walls = [(205, 120)[sum(frame >= cut for cut in cuts) % 2] for frame in frames]
    write_frames([frame_of(walkers, frame, wall)[0] for frame, wall in enumerate(walls)], RATE, path)
    for frame in frames:
        found = [w for index, w in enumerate(walkers) if w.path[frame] is not None and (index, frame) not in missed]
        crowd.append(random.permutation(np.array([w.keypoints(frame) for w in found]).reshape(-1, 134, 3)))
    return open_clip(str(path)), to_entries(crowd, STAGE)


def walk(*stops, frames=40):
    return np.interp(range(frames), np.linspace(0, frames - 1, len(stops)), stops).tolist()
