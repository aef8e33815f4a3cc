"""Clicks on a frame of the clip: the clips that the page may ask for, what a click marks, and its masks."""

from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.geometry import Array, Size, size_of
from ..boomvvt_core.host import model_files
from ..boomvvt_core.masks.ops import erode, resize_mask
from ..boomvvt_core.masks.sam import Sam
from ..boomvvt_core.media.clip import Clip, open_clip
from ..boomvvt_core.pipeline.clicks import Click, ClickTracker, Outliner, check_clicks, parse_clicks, working_view
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from .model_choices import NONE, sam_path
from .signatures import Signatures, signatures_of

CLIPS_HELD = 4
GREEN, BLUE, RED = (40, 220, 110), (60, 160, 255), (255, 70, 90)
_clips: dict[str, Clip] = {}  # by signature, the latest last
_outlining = Lock()


def offer(key: str | None, clip: Clip) -> Clip:
    """Let the page ask for its frames."""
    if key:
        _clips.pop(key, None)
        _clips[key] = clip
        for old in list(_clips)[:-CLIPS_HELD]:
            _clips.pop(old, None)
    return clip


def offered(key: str | None) -> Clip | None:
    return _clips.get(key or "")


def clip_behind(graph: Signatures, node_id: str) -> Clip | None:
    """Before any node has run: one that is on offer, or the file of Load Video."""
    key = graph.clip(node_id)
    file = graph.clip_file(node_id)
    clip = offered(key) or (open_clip(str(file)) if file else None)
    return offer(key, clip) if clip else None


def early_clip(hidden: Any) -> Clip | None:
    return clip_behind(signatures_of(hidden), hidden.unique_id)


def checked_clicks(hidden: Any, text: str, sam: str) -> list[Click]:
    """Also fetches the two models that they need."""
    clicks = parse_clicks(text)
    if clicks:
        if clip := early_clip(hidden):
            check_clicks(clicks, clip)
        _sam_file(sam)
        model_files.path_of(model_files.TRACKER)
    return clicks


def followed(
    pipeline: TryOnPipeline, clip: Clip, sam: str, clicks: list[Click], plus: bool, size: Size
) -> Array | None:
    if not any(click.is_plus == plus for click in clicks):
        return None
    config = TryOnConfig(sam=_sam_file(sam))
    outliner, tracker = pipeline.models.sam(config), pipeline.models.tracker(config)
    assert outliner and tracker
    return ClickTracker(clip, outliner, tracker, pipeline.cache, pipeline.progress).masks(clicks, plus, size)


def marked_frame(clip: Clip, frame: int, clicks: str, sam: str, region: Path | None, with_minus: bool) -> Array:
    """The frame, tinted where the region is and where its clicks mark something."""
    picture = working_view(clip).picture(clip.frame(frame))
    own = [click for click in parse_clicks(clicks) if click.frame == frame]
    tints = []
    if region and region.exists():
        tints.append((resize_mask(np.load(region, mmap_mode="r")[frame], size_of(picture)), GREEN))
    if own:
        with _outlining, torch.inference_mode():
            outliner = _outliner(_sam_file(sam))
            tints.append((outliner.outline(picture, own, plus=True), BLUE))
            if with_minus:
                tints.append((outliner.outline(picture, own, plus=False), RED))
    picture = picture.copy()
    for mask, colour in tints:
        picture[mask] = 0.6 * picture[mask] + 0.4 * np.array(colour)
        picture[mask & ~erode(mask, 2)] = colour
    return picture


def _sam_file(choice: str) -> Path:
    """A click needs SAM, even where the garment is found without."""
    return sam_path(model_files.SAM.repo if choice == NONE else choice)


@lru_cache(1)
def _outliner(file: Path) -> Outliner:
    """On the CPU, since a job may be using the card. It remembers the last frame, so a further click is quick."""
    return Outliner(Sam(file, torch.device("cpu")))
