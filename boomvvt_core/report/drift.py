"""The garment's colour and look against the keyframes."""

import math
from bisect import bisect
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..geometry import Array
from ..media.survey import survey
from ..product.colours import colour_drift, palette
from .closeup import Closeup, Side
from .look import Look, look_drift
from .report_input import ReportInput

LEADING = 2  # the first picks are the front and the back, and count throughout
FADED = 2  # ΔE by which a fade must have moved the scene's colours
LEAST_SHOWN = 0.7  # of the cloth on a keyframe; a mostly hidden garment looks like another


@dataclass(frozen=True, eq=False)
class _Cloth:
    colours: Array
    look: Array | None


@dataclass(frozen=True, eq=False)
class _Keyframe:
    old: _Cloth | None
    new: _Cloth | None
    scene: Array
    shown: float


class Drift:
    """Each figure is less the old garment's own against the same frames, which shade, blur and turning raise too."""

    def __init__(self, checked: ReportInput, look: Look | None) -> None:
        self.checked = checked
        self.look = look
        self.in_time = sorted(checked.keyframes.stills)
        self.faded = survey(checked.source).faded
        self._keyframe = lru_cache(LEADING + 4)(self._read_keyframe)

    def at(self, frame: int, closeup: Closeup, with_look: bool) -> tuple[float, float]:
        """Colour and look. NaN where there is nothing to compare."""
        place = bisect(self.in_time, frame)
        frames = {*self.checked.keyframes.stills[:LEADING], *self.in_time[max(place - 1, 0) : place + 1]}
        near = list(map(self._keyframe, frames))
        if self.faded[frame] and colour_drift(_scene(closeup), [keyframe.scene for keyframe in near]) > FADED:
            return math.nan, math.nan
        with_look &= closeup.shown >= LEAST_SHOWN * min(keyframe.shown for keyframe in near)
        drifts = _drift(self._cloth(closeup.result, with_look), [keyframe.new for keyframe in near])
        usual = _drift(self._cloth(closeup.source, with_look), [keyframe.old for keyframe in near])
        colour, look = np.maximum(drifts - np.nan_to_num(usual), 0).tolist()
        return colour, look

    def _read_keyframe(self, frame: int) -> _Keyframe:
        source = self.checked.keyframes.source(frame)
        closeup = Closeup.of(self.checked.area, frame, source, self.checked.keyframes.over(frame, source))
        old, new = (self._cloth(side, with_look=True) for side in (closeup.source, closeup.result))
        return _Keyframe(old, new, _scene(closeup), closeup.shown)

    def _cloth(self, side: Side, with_look: bool) -> _Cloth | None:
        if side.cloth is None:
            return None
        look = self.look.of(side.picture, side.cloth) if self.look and with_look else None
        return _Cloth(palette(side.picture[side.cloth]), look)


def _scene(closeup: Closeup) -> Array:
    return palette(closeup.source.picture.reshape(-1, 3))


def _drift(cloth: _Cloth | None, keyframes: list[_Cloth | None]) -> Array:
    references = [keyframe for keyframe in keyframes if keyframe]
    if not (cloth and references):
        return np.full(2, np.nan)
    looks = [reference.look for reference in references if reference.look is not None]
    look = math.nan if cloth.look is None else look_drift(cloth.look, looks)
    return np.array([colour_drift(cloth.colours, [reference.colours for reference in references]), look])
