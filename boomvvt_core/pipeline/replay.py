"""Another tool's finished try-on, as a VideoBackbone that samples nothing."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..cache.code import code_key
from ..cache.workspace import Workspace
from ..config import DEFAULTS, TryOnConfig
from ..errors import UserError
from ..geometry import Array, Box, View, disc, size_of
from ..masks.bystanders import CORE
from ..masks.continuity import match_colour
from ..masks.envelope import draw_shapes
from ..masks.ops import blurred_difference, resize_mask
from ..masks.outlines import LARGEST
from ..media.clip import Clip
from ..media.counterpart import frames_like
from ..models.base import LatentGeometry, VideoBackbone, WindowRequest, WindowSpec
from ..pose.skeleton import Skeleton
from ..progress import OnStep
from .keyframes import Keyframes, Patch

MOST_PIXELS = 1920 * 1080  # pixels that are worked on
SPEC = WindowSpec(LatentGeometry(frame_stride=1, size_multiple=1), length=DEFAULTS.window, largest_area=MOST_PIXELS)
COMPARED_AT = 128  # pixels
OTHER_COLOUR = 40  # levels
OTHER_SCENE = 0.25  # of the surroundings
OTHER_PERSON = 0.6  # of the head and body outside the garment's place


class Replay(VideoBackbone):
    def __init__(self, generated: Clip, source: Clip) -> None:
        self.generated = generated
        self.frames = frames_like(generated, source)
        # No finer than the coarser of the two, which is all the detail that can be pasted.
        self.megapixels = float(np.clip(min(math.prod(generated.size), math.prod(source.size)) / 1e6, 0.01, 4))

    def window_spec(self, config: TryOnConfig) -> WindowSpec:
        return replace(SPEC, length=max(config.window, SPEC.length))

    def describe(self, config: TryOnConfig) -> str:
        return "from the generated clip"

    def cache_key(self, config: TryOnConfig) -> Any:
        return code_key("pipeline.replay"), self.generated.identity

    def sample(self, request: WindowRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> Array:
        frames = range(request.frames[0], request.frames[-1] + 1)
        return np.array([request.view.picture(picture) for picture in self.frames(frames)])

    def dressed(self, keyframes: Keyframes, workspace: Workspace) -> Keyframes:
        """Its own frames as the stills, less its colour cast, since each window's colour is tied to theirs."""
        keyframes = keyframes.decoded(workspace)
        whole = View(Box.whole(keyframes.clip.size), keyframes.clip.size)
        stills = {}
        strangers = 0
        for frame in keyframes.frames:
            source = keyframes.source(frame)
            (still,) = self.frames(range(frame, frame + 1))
            skeleton = keyframes.subject.skeleton(frame)
            elsewhere = ~LARGEST[keyframes.category].draw(skeleton, whole) & ~resize_mask(
                keyframes.region[frame], whole.size
            )
            still = match_colour(still[None], source[None], elsewhere[None])[0]
            strangers += _is_another_scene(source, still, elsewhere, skeleton)
            stills[frame] = Patch.on_disk(whole.box, still, workspace)
        if 2 * strangers > len(stills):
            raise UserError(
                f"{self.generated.name} does not show the same scene as {keyframes.clip.name}, frame for frame. "
                "Give the result that was made from this very clip, with the same trim and crop."
            )
        return replace(keyframes, dressed=stills)


def _is_another_scene(source: Array, still: Array, elsewhere: Array, skeleton: Skeleton) -> bool:
    """Two studios may have the same white wall, so the rest of the person counts by itself."""
    size = size_of(source)
    view = View.capped(Box.whole(size), COMPARED_AT)
    differs = blurred_difference(view.picture(source), view.picture(still), 3) > OTHER_COLOUR
    outside = view.mask(elsewhere, size)
    person = outside & draw_shapes([*CORE.shapes(skeleton), disc(skeleton.head, 0.15 * skeleton.torso)], view)
    return bool(
        (differs & outside).sum() > OTHER_SCENE * outside.sum()
        or (differs & person).sum() > OTHER_PERSON * person.sum()
    )
