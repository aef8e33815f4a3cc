"""Stage 1: everyone's keypoints, in every frame."""

from itertools import islice

import numpy as np

from ..cache.code import code_key
from ..cache.disk import Cache, cached_arrays
from ..geometry import Array
from ..host.fast_dwpose import FastDWPose
from ..media.clip import Clip
from ..media.rgb import ROUGH
from ..media.survey import surveying
from ..pose import keypoints
from ..pose.dwpose import DWPose
from ..pose.keypoints import Crowd, Entries
from ..progress import Progress, counted, silent
from ..threads import ahead

BATCH = 8


def detect_people(
    clip: Clip, dwpose: DWPose, progress: Progress = silent, cache: Cache | None = None, fast: FastDWPose | None = None
) -> Entries:
    def detect() -> dict[str, Array]:
        crowd: Crowd = []
        pictures = ahead(map(clip.converter(ROUGH).on_white, surveying(clip)), BATCH)
        frames = counted(pictures, len(clip), f"Finding people ({dwpose.estimator.provider})", progress)
        while batch := list(islice(frames, BATCH)):
            crowd += (fast or dwpose)(batch)
        return {"people": np.concatenate(crowd), "counts": np.array([len(people) for people in crowd])}

    found = cached_arrays(cache, [code_key("pipeline.pose"), clip.identity, dwpose.files, bool(fast)], detect)
    return keypoints.to_entries(np.split(found["people"], np.cumsum(found["counts"])[:-1]), clip.size)
