"""What is to stay the source's, from a MASK input and from clicks."""

import math
from typing import Any

import numpy as np
import torch

from ..boomvvt_core.errors import UserError
from ..boomvvt_core.geometry import Array, View, brightest
from ..boomvvt_core.masks.ops import resize_mask
from ..boomvvt_core.media.clip import Clip
from ..boomvvt_core.media.photo import read_mask, read_photo
from ..boomvvt_core.pipeline.clicks import parse_clicks, working_view
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import marking, sockets
from .upstream import loaded_file

MOST_PIXELS = 2**30  # of the masks of a whole clip
GREY_SHARE = 0.05  # of a black-and-white picture, for its soft edges


def keep_of(hidden: Any, mask: torch.Tensor | None) -> Array | None:
    if mask is None:
        return None
    if mask.max() > 0:
        return sockets.masks_of(mask / mask.max())  # a brush may be half transparent
    file = loaded_file(hidden.dynprompt, hidden.unique_id, "keep", output=1)
    if file is None:
        return sockets.masks_of(mask)
    # Load Image's MASK is the transparency, and is blank for a picture without any.
    levels = brightest(read_photo(file))
    white = read_mask(file)
    if not white.any() or ((levels > 32) & (levels < 224)).mean() > GREY_SHARE:
        raise UserError(
            f"Nothing is painted on {file.name}, so `keep` would keep nothing. Paint on it in the mask editor, "
            "or disconnect it and click the thing in the panel's Keep tab."
        )
    return white[None]


def with_clicks(keep: Array | None, clicks: str, pipeline: TryOnPipeline, clip: Clip, sam: str) -> Array | None:
    view = working_view(clip)
    scale = min(math.sqrt(MOST_PIXELS / (len(clip) * math.prod(view.size))), 1)
    size = View.capped(view.box, int(scale * max(view.size))).size
    marked = marking.followed(pipeline, clip, sam, parse_clicks(clicks), True, size)
    if marked is None or keep is None:
        return keep if marked is None else marked
    return marked | np.array([resize_mask(mask, size) for mask in keep])
