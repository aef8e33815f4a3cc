"""What cures a finding. That may depend on the stage that caused it."""

import numpy as np

from ..pipeline.composite import Render
from ..pipeline.references import reference_of
from .checks import OLD, PRODUCT, Check
from .leftovers import leftovers, old_garment_left
from .likeness import match_in
from .report_input import ReportInput
from .surroundings import Surroundings

REDO = ""
REROLL = "Re-roll or replace the still"


def remedy_for(check: Check, checked: ReportInput, frame: int) -> str:
    render = checked.render
    if render is None or check not in (OLD, PRODUCT):
        return check.remedy
    keyframes = checked.keyframes
    still = reference_of(keyframes, render.made[frame].window.new)
    pictures = keyframes.source(still), keyframes.picture(still)
    if check is PRODUCT:
        assert checked.product
        figure = match_in(checked.area, checked.product.product, still, *pictures).distance
    else:
        figure = old_garment_left(Surroundings.of(checked.area, still, *pictures))
    if figure > check.limit:
        return f"{REROLL} of frame {still}, which has it too."
    return OLD.remedy if check is OLD and not _is_pasted(checked, render, frame) else REDO


def _is_pasted(checked: ReportInput, render: Render, frame: int) -> bool:
    """Whether the video model drew the old garment that is left."""
    only = range(frame, frame + 1)
    seen = Surroundings.of(checked.area, frame, checked.source.frame(frame), *checked.frames(only))
    (layer,) = render.layers(only)
    left = leftovers(seen)
    if layer is None or left is None:
        return False
    pasted = np.zeros(checked.source.size[::-1], bool)
    pasted[layer.view.box.slices] = layer.matte > 0.5
    return bool(2 * (seen.view.mask(pasted, checked.source.size) & left).sum() > left.sum())
