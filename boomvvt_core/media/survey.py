"""One pass over a clip that finds its cuts, its fades and how sharp each frame is."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import av
import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from ..geometry import Array
from ..progress import Progress, counted, silent
from ..spans import runs, split
from .clip import Clip
from .rgb import SHRUNK

CELLS = 12
CUT_LEVEL = 6.0  # mean change of a thumbnail, of 255
CUT_SPIKE = 3.0  # times the largest change in the two frames either side
REPEAT_LEVEL = 1.0  # a repeated frame changes by less, when it is encoded again
LONGEST_HOLD = 8  # frames that show one picture, where a low frame rate was raised


@dataclass(frozen=True)
class Survey:
    cuts: tuple[int, ...]  # the first frame of every shot but the first
    faded: Array  # [N] bool
    detail: Array  # [N, CELLS, CELLS] edge energy in each part of the frame


_surveys: WeakKeyDictionary[Clip, Survey] = WeakKeyDictionary()


def survey(clip: Clip, progress: Progress = silent) -> Survey:
    if clip not in _surveys:
        deque(counted(surveying(clip), len(clip), "Reading the clip", progress), maxlen=0)
    return _surveys[clip]


def surveying(clip: Clip) -> Iterator[av.VideoFrame]:
    """Its decoded frames, for a stage that reads them all anyway. After the last, `survey` has nothing to do."""
    converter = clip.converter(SHRUNK, 384)
    contrast = []
    change = []
    detail = []
    previous = None
    for frame in clip.decoded():
        small = converter.on_white(frame).astype(np.float32)
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        thumbnail = cv2.resize(small, (48, 48), interpolation=cv2.INTER_AREA)
        contrast.append(grey.std())
        change.append(0.0 if previous is None else np.abs(thumbnail - previous).mean())
        detail.append(cv2.resize(cv2.Laplacian(grey, cv2.CV_32F) ** 2, (CELLS, CELLS), interpolation=cv2.INTER_AREA))
        previous = thumbnail
        yield frame
    cuts = find_cuts(np.array(change))
    faded = [find_fades(np.array(contrast[shot.start : shot.stop])) for shot in split(range(len(clip)), cuts)]
    _surveys[clip] = Survey(cuts, np.concatenate(faded), np.array(detail))


def find_cuts(change: Array) -> tuple[int, ...]:
    """A cut is a lone spike of change. Fast motion and fades last several frames, and a flash makes two spikes."""
    neighbours = maximum_filter(change, footprint=[1, 1, 0, 1, 1], mode="constant")
    lone = (change > CUT_LEVEL) & (change > CUT_SPIKE * neighbours)
    spikes = np.flatnonzero(lone).tolist() if len(change) > 2 else []
    return tuple(frame for frame in spikes if not _is_held_motion(change, frame))


def _is_held_motion(change: Array, frame: int) -> bool:
    """Where frames are repeated, every new picture is a lone spike, but has others like it close by."""
    steps = sorted([*_next_steps(change[frame + 1 :]), *_next_steps(change[:frame][::-1])], reverse=True)
    # Two, since one may be the cut at the other end of a short shot.
    return len(steps) > 1 and change[frame] <= CUT_SPIKE * min(steps[0], 2 * steps[1])


def _next_steps(change: Array) -> list[float]:
    """The changes to the next two new pictures, as long as each comes within a hold."""
    steps = []
    for _ in range(2):
        new = np.flatnonzero(change[:LONGEST_HOLD] > REPEAT_LEVEL)
        if not len(new):
            break
        steps.append(float(change[new[0]]))
        change = change[new[0] + 1 :]
    return steps


def find_fades(contrast: Array) -> Array:
    """A fade starts where a shot's contrast is very low, or low at either end, and lasts while it keeps rising."""
    usual = np.percentile(contrast, 70)
    faded = contrast < 0.5 * usual
    faded[[0, -1]] |= contrast[[0, -1]] < 0.88 * usual
    for run in runs(faded):
        for index, step in ((run.stop, 1), (run.start - 1, -1)):
            while 0 <= index + 2 * step < len(contrast) and 0 <= index < len(contrast):
                if contrast[index] > 0.99 * usual or contrast[index + 2 * step] < contrast[index] + 0.004 * usual:
                    break
                faded[index] = True
                index += step
    return faded
