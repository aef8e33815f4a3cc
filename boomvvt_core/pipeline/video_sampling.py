"""Stage 7: the video, window by window. Each is cached under the key of its inputs, and never sampled twice."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby, islice, zip_longest
from pathlib import Path
from typing import Any

from ..cache.code import code_key
from ..cache.disk import Cache
from ..cache.keys import key_of
from ..config import TryOnConfig
from ..errors import UserError
from ..geometry import View, resize
from ..host.sampler_settings import BLACK_CAUSES
from ..masks.edit_area import EditArea
from ..masks.grain import Grain
from ..masks.tracker import Tracker
from ..models.base import VideoBackbone, WindowRequest
from ..progress import Progress, counted, silent, watcher_of
from .composite import Render, SampledWindow
from .crop_files import read_crop, write_crops
from .finishing import finished_crops
from .keyframes import Keyframes, is_black
from .planning import Plan, plan, seeds_to_redo
from .references import reference_picture_of, reference_with_masks
from .tracking import WindowTracker
from .window_frames import FrameCrop, crop_frames, request_of
from .window_takes import EarlierTakes, Stored, Take, window_before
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
    """Only windows whose own stills, masks or seed have changed are sampled. Each fades into the next that stays."""
    spec = backbone.window_spec(config)
    if spec.takes_keyframes and keyframes.spare:
        raise UserError("This route needs a still in every window. Set `sheets` to always on the keyframe try-on.")
    models = code_key("pipeline.finishing"), backbone.cache_key(config), tracker and tracker.file
    earlier = EarlierTakes(keyframes, area, spec, config, cache, models)
    planned = earlier.steadied(plan(area, spec, config, progress))
    redo = {number: config.seed + seed for number, seed in config.redo.items()}
    chosen, follows = _takes(planned, seeds_to_redo(planned, redo, config.seed), config.seed)
    window_tracker = WindowTracker(tracker, area, cache, progress) if tracker else None
    sampler = _WindowSampler(keyframes, area, planned, backbone, window_tracker, config, cache, progress)

    stored: dict[Take, Stored] = {}
    missing: set[Take] = set()
    wanted = set(chosen)
    while wanted:
        take = wanted.pop()
        if found := earlier.recall(take, planned):
            stored[take] = found
        else:
            missing.add(take)
            wanted |= set(_lead_in(take, follows)) - missing - stored.keys()
    in_order = sorted([*stored, *missing], key=lambda take: (take.seed != config.seed, take.window.new.start))
    watcher = watcher_of(progress)
    watcher.windows_coming([take.window.frames for take in in_order if take in missing])

    made: dict[Take, SampledWindow] = {}
    for _, group in groupby(in_order, key=lambda take: take.seed != config.seed):
        takes = list(group)
        crops = crop_frames(keyframes, area, {t.window: planned[t.window] for t in takes if t in missing}, spec)
        for take in takes:
            if take in missing:
                so_far = Render(keyframes, area, cache)
                for before in _lead_in(take, follows):
                    so_far.add(made[before])
                key = sampler.sample(take.window, take.seed, crops, so_far)
                stored[take] = Stored(key, stored[follows[take]].crops if take in follows else "")
                earlier.remember(take, planned, stored[take])
            else:
                progress(f"{sampler.stage(take.window)}: from the cache", 1, 1)
            made[take] = sampler.sampled(take.window, stored[take].crops)
            if take in missing:
                watcher.window_finished(Render(keyframes, area, cache, dict.fromkeys(take.window.new, made[take])))

    render = Render(keyframes, area, cache)
    for take, after in zip_longest(chosen, chosen[1:]):
        handover = stored[after].follows if after else ""
        is_joined = handover in ("", stored[take].crops)
        render.add(made[take] if is_joined else replace(made[take], fades_into=cache.path_for(handover)))
    return render


def _takes(planned: Plan, redone: dict[Window, int], seed: int) -> tuple[list[Take], dict[Take, Take]]:
    """The take of each window, and what each continues from: a first take, so that a redo changes no other window."""
    before = window_before(planned)
    chosen: list[Take] = []
    follows = {Take(window, seed): Take(other, seed) for window, other in before.items()}
    for window in planned:
        joined = window in redone and window in before and redone.get(before[window]) == redone[window]
        take = Take(window, redone.get(window, seed), joined)
        if window in before:
            follows[take] = chosen[-1] if joined else Take(before[window], seed)
        chosen.append(take)
    return chosen, follows


def _lead_in(take: Take, follows: dict[Take, Take]) -> Iterator[Take]:
    """Those that made the frames of its overlap, which may be longer than the window before it."""
    first = take.window.frames.start
    while take in follows and take.window.new.start > first:
        take = follows[take]
        yield take


@dataclass
class _WindowSampler:
    keyframes: Keyframes
    area: EditArea
    planned: Plan
    backbone: VideoBackbone
    tracker: WindowTracker | None
    config: TryOnConfig
    cache: Cache
    progress: Progress
    prompts: dict[Window, Any] = field(default_factory=dict)

    def stage(self, window: Window) -> str:
        number = list(self.planned).index(window) + 1
        return f"Window {number} of {len(self.planned)} ({self.backbone.describe(self.config)})"

    def sample(self, window: Window, seed: int, coming: Iterator[FrameCrop], so_far: Render) -> str:
        """The cache's key for its crops. `so_far` holds the frames that the window continues from."""
        stage = self.stage(window)
        seed += window.new.start
        request = self._request(window, coming, so_far)
        # A window with no still of its own takes the garment's look from its reference.
        reference = None if request.keyframes else reference_with_masks(self.keyframes, self.area, window, request.view)
        key = key_of(self._key(request), reference, seed)
        path = self.cache.path_for(key)
        if self.cache.has(path):
            self.progress(f"{stage}: from the cache", 1, 1)
        else:
            made = self.backbone.sample(request, self._prompt(window), seed, self.config, partial(self.progress, stage))
            made = made[: len(request.source)]
            if is_black(made[-1], request.source[-1]):
                raise UserError(f"Frames {window.new.start} to {window.new.stop - 1} came out black. {BLACK_CAUSES}")
            crops = finished_crops(made, request, self.area, self.tracker, reference)
            self.cache.put(path, partial(write_crops, crops))
        return key

    def sampled(self, window: Window, key: str) -> SampledWindow:
        view = self.planned[window]
        path = self.cache.path_for(key)
        return SampledWindow(window, view, path, self._grain(window, view, path))

    def _grain(self, window: Window, view: View, path: Path) -> Grain | None:
        """On a keyframe, which is sharp and in no fade."""
        frame = min(window.keyframes)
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
