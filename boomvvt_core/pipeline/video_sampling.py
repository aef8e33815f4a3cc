"""Stage 7: the video, window by window. Each is cached under the key of its inputs, and never sampled twice."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..cache.code import code_key
from ..cache.disk import Cache
from ..config import TryOnConfig
from ..errors import UserError
from ..geometry import View, resize
from ..host.sampler_settings import BLACK_CAUSES
from ..masks.edit_area import EditArea
from ..masks.grain import Grain
from ..masks.tracker import Tracker
from ..models.base import VideoBackbone, WindowRequest
from ..progress import Progress, counted, silent
from .composite import Render, SampledWindow
from .crop_files import read_crop, write_crops
from .finishing import finished_crops
from .keyframes import Keyframes, is_black
from .planning import Plan, plan, seeds_to_redo
from .references import reference_picture_of, reference_with_masks
from .tracking import WindowTracker
from .window_frames import FrameCrop, crop_frames, request_of
from .windows import Window

PROMPTS_AT_ONCE = 32


def sample_video(
    keyframes: Keyframes,
    area: EditArea,
    backbone: VideoBackbone,
    config: TryOnConfig,
    cache: Cache,
    progress: Progress = silent,
    tracker: Tracker | None = None,
) -> Render:
    """Redone windows are laid over a whole first take, so that redoing one changes no other."""
    spec = backbone.window_spec(config)
    if spec.takes_keyframes and keyframes.spare:
        raise UserError("This route needs a still in every window. Set `sheets` to always on the keyframe try-on.")
    planned = plan(area, spec, config, progress)
    seeds = seeds_to_redo(planned, config.redo, config.seed)
    window_tracker = WindowTracker(tracker, area, cache, progress) if tracker else None
    sampler = _WindowSampler(keyframes, area, planned, backbone, window_tracker, config, progress)

    first = Render(keyframes, area, cache)
    crops = crop_frames(keyframes, area, planned, spec)
    for window in planned:
        first.add(sampler.sample(window, config.seed, crops, first))

    final = replace(first, made=dict(first.made))
    for window, seed in seeds.items():
        before = first.made.get(window.new.start - 1)
        redone_together = before and seeds.get(before.window) == seed
        crops = crop_frames(keyframes, area, {window: planned[window]}, spec)
        redone = sampler.sample(window, seed, crops, final if redone_together else first)
        after = first.made.get(window.new.stop)
        if after and after.window.overlap and seeds.get(after.window) != seed:
            redone = replace(redone, fades_into=first.made[window.new.start].file)
        final.add(redone)
    return final


@dataclass
class _WindowSampler:
    keyframes: Keyframes
    area: EditArea
    planned: Plan
    backbone: VideoBackbone
    tracker: WindowTracker | None
    config: TryOnConfig
    progress: Progress
    prompts: dict[Window, Any] = field(default_factory=dict)

    def sample(self, window: Window, seed: int, coming: Iterator[FrameCrop], so_far: Render) -> SampledWindow:
        """`so_far` holds the frames that the window continues from."""
        number = list(self.planned).index(window) + 1
        stage = f"Window {number} of {len(self.planned)} ({self.backbone.describe(self.config)})"
        seed += window.new.start
        request = self._request(window, coming, so_far)
        # A window with no still of its own takes the garment's look from its reference.
        reference = None if request.keyframes else reference_with_masks(self.keyframes, self.area, window, request.view)
        path = so_far.cache.path_for(self._key(request), reference, seed)
        if so_far.cache.has(path):
            self.progress(f"{stage}: from the cache", 1, 1)
        else:
            made = self.backbone.sample(request, self._prompt(window), seed, self.config, partial(self.progress, stage))
            made = made[: len(request.source)]
            if is_black(made[-1], request.source[-1]):
                raise UserError(f"Frames {window.new.start} to {window.new.stop - 1} came out black. {BLACK_CAUSES}")
            crops = finished_crops(made, request, self.area, self.tracker, reference)
            so_far.cache.put(path, partial(write_crops, crops))
        return SampledWindow(window, request.view, path, self._grain(window, request.view, path))

    def _grain(self, window: Window, view: View, path: Path) -> Grain | None:
        """On a keyframe, which is sharp and in no fade."""
        frame = window.keyframes[0]
        made = resize(read_crop(path, frame - window.new.start).pixels, view.box.size)
        old = self.area.old(frame, View(view.box, view.box.size))
        return Grain.missing_from(made, self.keyframes.source(frame)[view.box.slices], old)

    def _request(self, window: Window, coming: Iterator[FrameCrop], so_far: Render) -> WindowRequest:
        count = len(window.frames)
        crops = list(counted(islice(coming, count), count, "Cropping the window", self.progress))
        # Whole composited frames, since the last window may have had another box.
        sources = [crop.whole.copy() for crop in crops if crop.whole is not None]
        finished = so_far.over(sources, window.frames[: window.overlap])
        return request_of(self.keyframes, self.area, crops, finished, window, self.planned[window])

    def _key(self, request: WindowRequest) -> Any:
        subject = self.keyframes.subject
        span = slice(request.frames[0], request.frames[-1] + 1)
        people = subject.points[span], subject.torso[span], subject.others[span]
        tracking = self.tracker and self.tracker.cache_key(request)
        region = self.keyframes.region[span]
        return code_key("pipeline.finishing"), self.backbone.cache_key(self.config), request, people, region, tracking

    def _prompt(self, window: Window) -> Any:
        """Encoded many at a time, so that the encoders seldom push the video model out of memory."""
        if window not in self.prompts:
            start = list(self.planned).index(window)
            coming = list(self.planned.items())[start : start + PROMPTS_AT_ONCE]
            self.prompts = {}
            for each, view in counted(coming, len(coming), "Reading the keyframes", self.progress):
                reference = reference_picture_of(self.keyframes, self.area, each, view)
                self.prompts[each] = self.backbone.encode_prompt(reference, self.config)
        return self.prompts[window]
