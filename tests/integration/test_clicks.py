"""Marking a thing with a click."""

import numpy as np
import torch

from boomvvt_core.host import model_files
from boomvvt_core.masks.sam import Sam
from boomvvt_core.masks.tracker import Tracker
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.pipeline.clicks import ClickTracker, parse_clicks


def test_one_click_marks_a_real_bag_before_and_after_it_and_not_the_jeans(samples, sam_weights, cache, tmp_path):
    pictures = list(open_clip(str(samples / "clips" / "jeans_bag_short.mp4")).frames([0, 12, 23]))
    write_frames(pictures, 3, tmp_path / "bag.mp4")
    clip = open_clip(str(tmp_path / "bag.mp4"))
    cpu = torch.device("cpu")
    tracker = ClickTracker(clip, Sam(sam_weights, cpu), Tracker(model_files.path_of(model_files.TRACKER), cpu), cache)
    masks = tracker.masks(parse_clicks("+1:0.29,0.575"), True, clip.size)
    # Model-labelled: the bag's flap and its side in each frame.
    for mask, picture, on_the_bag in zip(
        masks, pictures, ([(230, 475), (272, 490)], [(180, 480), (217, 490)], [(125, 480), (158, 490)]), strict=True
    ):
        assert all(mask[y, x] for x, y in on_the_bag)
        is_blue = picture[..., 2].astype(int) - picture[..., 0] > 40
        assert np.count_nonzero(mask & is_blue) < 0.03 * mask.sum()
        assert mask.mean() < 0.03
