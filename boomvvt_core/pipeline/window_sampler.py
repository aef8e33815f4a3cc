"""One window through the backbone. It is finished in the background, while the next is sampled."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ..cache.code import code_key
from ..cache.disk import Cache
from ..cache.keys import key_of
from ..cache.workspace import HeldPath
from ..config import TryOnConfig
from ..errors import UserError
from ..geometry import View, resize
from ..host.sampler_settings import BLACK_CAUSES
from ..masks.continuity import ease_seam
from ..masks.edit_area import EditArea
from ..masks.grain import Grain
from ..masks.join import ease_into
from ..models.base import VideoBackbone, WindowRequest
from ..progress import Progress, counted, watcher_of
from .background import Background
from .composite import Render, SampledWindow
from .crop_files import LEAD_IN, read_crop, write_crops, write_lead_in
from .finishing import corrected
from .keyframes import Keyframes, is_black
from .planning import Plan
from .references import reference_picture_of, reference_with_masks
from .tracking import WindowTracker
from .window_frames import WindowCrops, request_of
from .windows import Window

PROMPTS_AT_ONCE = 32
FINISHING = "pipeline.finishing", "masks.join"  # the modules that decide a sampled window's crops


@dataclass
class WindowSampler:
    keyframes: Keyframes
    area: EditArea
    planned: Plan
    backbone: VideoBackbone
    tracker: WindowTracker | None
    config: TryOnConfig
    cache: Cache
    progress: Progress
    background: Background
    on_finished: Callable[["WindowSampler"], None]  # called once a window is whole in the cache
    prompts: dict[Window, Any] = field(default_factory=dict)
    unfinished: dict[str, HeldPath] = field(default_factory=dict)  # a window's lead-in, until it is in the cache
    finished: dict[str, SampledWindow] = field(default_factory=dict)

    def stage(self, window: Window) -> str:
        number = list(self.planned).index(window) + 1
        return f"Window {number} of {len(self.planned)} ({self.backbone.describe(self.config)})"

    def sample(self, window: Window, seed: int, coming: Iterator[WindowCrops], before: dict[Window, str]) -> str:
        """The cache's key for its crops. `before` has the keys of the windows that it continues from."""
        stage = self.stage(window)
        seed += window.new.start
        request = self._request(window, coming, self._leading_in(before))
        # A window with no still of its own takes the garment's look from its reference.
        reference = None if request.keyframes else reference_with_masks(self.keyframes, self.area, window, request.view)
        key = key_of(self._key(request), reference, seed)
        path = self.cache.path_for(key)
        if self.cache.has(path):
            self.progress(f"{stage}: from the cache", 1, 1)
            self.background.wait()
            self._announce(window, key)
            return key

        on_step = partial(self._report, stage)
        made = self.backbone.sample(request, self._prompt(window), seed, self.config, on_step)[: len(request.source)]
        if is_black(made[-1], request.source[-1]):
            raise UserError(f"Frames {window.new.start} to {window.new.stop - 1} came out black. {BLACK_CAUSES}")
        spec = self.backbone.window_spec(self.config)
        decoded = corrected(made, request, self.area, reference, ease_into if spec.redraws_overlap else ease_seam)
        lead_in = self.unfinished[key] = self.cache.workspace.new_file(".zip")
        with self.cache.workspace.writing():
            write_lead_in(decoded.lead_in(spec.overlap + 1), Path(lead_in))  # a frame's matte looks one frame back

        def finish() -> None:
            crops = decoded.finished(self.tracker, reference)
            self.cache.put(path, partial(write_crops, crops, lead_in=Path(lead_in)))

        self.background.start(finish, then=partial(self._announce, window, key))
        return key

    def sampled(self, window: Window, key: str) -> SampledWindow:
        if key not in self.finished:
            view = self.planned[window]
            path = self.cache.path_for(key)
            self.finished[key] = SampledWindow(window, view, path, self._grain(window, view, path))
        return self.finished[key]

    def _report(self, stage: str, done: int, total: int) -> None:
        self.background.poll()
        self.progress(stage, done, total)

    def _announce(self, window: Window, key: str) -> None:
        self.unfinished.pop(key, None)
        alone = Render(self.keyframes, self.area, self.cache)
        alone.add(self.sampled(window, key))
        watcher_of(self.progress).window_finished(alone)
        self.on_finished(self)

    def _leading_in(self, before: dict[Window, str]) -> Render:
        render = Render(self.keyframes, self.area, self.cache)
        for window, key in before.items():
            file = Path(self.unfinished.get(key) or self.cache.path_for(key))
            render.add(SampledWindow(window, self.planned[window], file, folder=LEAD_IN))
        return render

    def _grain(self, window: Window, view: View, path: Path) -> Grain | None:
        """On a keyframe, which is sharp and in no fade."""
        frame = min(window.keyframes)
        made = resize(read_crop(path, frame - window.new.start).pixels, view.box.size)
        old = self.area.old(frame, View(view.box, view.box.size))
        return Grain.missing_from(made, self.keyframes.source(frame)[view.box.slices], old)

    def _request(self, window: Window, coming: Iterator[WindowCrops], so_far: Render) -> WindowRequest:
        count = len(window.frames)
        *_, crops = counted(islice(coming, count), count, "Cropping the window", self.progress)
        # Whole composited frames, since the last window may have had another box.
        sources = [crops.whole.pop(index).copy() for index in range(window.overlap)]
        finished = so_far.over(sources, window.frames[: window.overlap])
        return request_of(self.keyframes, self.area, crops, finished, window, self.planned[window])

    def _key(self, request: WindowRequest) -> Any:
        subject = self.keyframes.subject
        span = slice(request.frames[0], request.frames[-1] + 1)
        people = subject.points[span], subject.torso[span], subject.others[span]
        tracking = self.tracker and self.tracker.cache_key(request)
        region = self.keyframes.region[span]
        return code_key(*FINISHING), self.backbone.cache_key(self.config), request, people, region, tracking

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
