"""Stage 6: the video, window by window. Each is kept under the key of its inputs, and never sampled twice."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from ..errors import Refusal
from ..geometry import Array, View
from ..host import loras
from ..host.limits import limits_of
from ..host.sampling import BLACK_CAUSES
from ..host.wan import VideoModels, runs_as_written
from ..kept.store import Store
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea
from ..video.inputs import WindowPixels, build_inputs, reference_picture
from ..video.layout import Layout
from ..video.recipe import VIDEO_PROMPT, Recipe, Route, choose_route, video_recipe
from ..video.sparse import tokens_touching
from ..video.windows import Window
from .crop_files import write_crops
from .finishing import finished_crops
from .keyframes import Keyframes, is_black
from .planning import Framing, Plan, plan, seeds_to_redo
from .render import Render, WindowTake
from .window_pixels import FrameCut, cut_frames, joined

PROMPTS_AT_ONCE = 32


@dataclass(frozen=True)
class Sampling:
    route: Route = Route.AUTO
    seed: int = 0
    steps: int = 0  # 0: the route's own number
    distillation_merged: bool = False
    clothes_only: bool = False  # the guided route blacks out the clothes, not the whole person
    framing: Framing = field(default_factory=Framing)
    speed_lora_named: bool = True  # False: the LoRAs on the model may all be for something else
    redo: Mapping[int, int] = field(default_factory=dict)  # other seeds, by window counted from 1
    sparse: bool = False  # most steps denoise only what will be pasted back


class VideoSampler:
    """Construction settles the route, and refuses what cannot work, before any slow stage."""

    def __init__(self, models: VideoModels, how: Sampling) -> None:
        self.route, layout = choose_route(how.route, loras.lora_layout(models.model), how.clothes_only)
        distilled = loras.is_distilled(models.model, how.steps, how.distillation_merged, how.speed_lora_named)
        self.recipe: Recipe = video_recipe(self.route, how.steps, distilled)
        self.limits = limits_of(models.model)
        self.layout: Layout = self.limits.allowing(layout)
        # The LoRAs have never seen the guided route's inputs.
        guided = self.route is Route.GUIDED
        self.models = replace(models, model=loras.without_our_loras(models.model)) if guided else models
        self.how = how
        if how.sparse and not runs_as_written(models.model):
            raise Refusal(
                "Sparse steps do not work with torch.compile, context windows or another pack's forward pass. "
                "Take that node off the model, or switch `sparse` off."
            )

    def __str__(self) -> str:
        return f"{self.route} route, {self.recipe.steps} {'sparse ' * self.how.sparse}steps"

    @cached_property
    def text(self) -> Any:
        return self.models.encode_text(VIDEO_PROMPT)

    def run(self, keyframes: Keyframes, area: EditArea, store: Store, progress: Progress = silent) -> Render:
        """Redone windows are laid over a whole first take, so that redoing one changes no other."""
        planned = plan(area, self.layout, self.how.framing, self.limits.largest_area, progress)
        seeds = seeds_to_redo(planned, self.how.redo, self.how.seed)
        prompts = _Prompts(self, keyframes, planned, progress)
        stages = {window: f"Window {number} of {len(planned)} ({self})" for number, window in enumerate(planned, 1)}

        def take(window: Window, seed: int, following: Render, cuts: Iterator[FrameCut]) -> WindowTake:
            job = _WindowJob(self, area, window, planned[window], seed + window.new.start, stages[window], progress)
            return job.take(cuts, following, prompts)

        first, cuts = Render(keyframes, area, store), cut_frames(keyframes, area, planned, self.layout)
        for window in planned:
            first.add(take(window, self.how.seed, first, cuts))
        final = replace(first, made=dict(first.made))
        for window, seed in seeds.items():
            after = first.made.get(window.new.stop)
            rejoins = after and after.window.guidance and seeds.get(after.window) != seed
            fades_into = first.made[window.new.start].file if rejoins else None
            before = first.made.get(window.new.start - 1)
            together = before and seeds.get(before.window) == seed
            cuts = cut_frames(keyframes, area, {window: planned[window]}, self.layout)
            final.add(replace(take(window, seed, final if together else first, cuts), fades_into=fades_into))
        return final


@dataclass
class _Prompts:
    """Encoded many at a time, so that the encoders seldom push the video model out of memory."""

    sampler: VideoSampler
    keyframes: Keyframes
    planned: Plan
    progress: Progress
    ready: dict[Window, Any] = field(default_factory=dict)

    def of(self, window: Window) -> Any:
        if window not in self.ready:
            sampler, start, self.ready = self.sampler, list(self.planned).index(window), {}
            coming = list(self.planned.items())[start : start + PROMPTS_AT_ONCE]
            for each, view in counted(coming, len(coming), "Reading the keyframes", self.progress):
                reference = reference_picture(sampler.layout, view.picture(self.keyframes.picture(each.keyframes[0])))
                self.ready[each] = sampler.models.with_reference(sampler.text, reference)
        return self.ready[window]


@dataclass(frozen=True)
class _WindowJob:
    sampler: VideoSampler
    area: EditArea
    window: Window
    view: View
    seed: int
    stage: str
    progress: Progress

    def take(self, coming: Iterator[FrameCut], following: Render, prompts: _Prompts) -> WindowTake:
        sampler, window, view, store = self.sampler, self.window, self.view, following.store
        pixels, edited, reach = self._read(coming, following)
        subject, span = self.area.subject, slice(window.frames.start, window.new.stop)
        people = subject.points[span], subject.torso[span], subject.others[span]
        way = sampler.models.identity, sampler.recipe, sampler.layout, sampler.how.sparse
        place = store.place(way, self.seed, view, pixels, edited, people)
        if store.has(place):
            self.progress(f"{self.stage}: kept from before", 1, 1)
        else:
            made = self._sample(pixels, reach, prompts.of(window))
            store.put(place, partial(write_crops, finished_crops(made, pixels, edited, reach, subject, window, view)))
        return WindowTake(window, view, place)

    def _read(self, coming: Iterator[FrameCut], following: Render) -> tuple[WindowPixels, Array, Array]:
        window, count = self.window, len(self.window.frames)
        cuts = list(counted(islice(coming, count), count, "Cropping the window", self.progress))
        # Whole composited frames, since the last window may have had another box.
        sources = [cut.whole.copy() for cut in cuts if cut.whole is not None]
        pixels = joined(cuts, following.over(sources, window.frames[: window.guidance]), window, self.view)
        return pixels, np.array([cut.edited for cut in cuts]), np.array([cut.reach for cut in cuts])

    def _sample(self, pixels: WindowPixels, reach: Array, prompt: Any) -> Array:
        sampler, window = self.sampler, self.window
        inputs = build_inputs(sampler.layout, pixels, sampler.models.encode)
        if sampler.how.sparse:
            inputs = replace(inputs, wanted=tokens_touching(reach, window.guidance))
        latents = sampler.models.sample(prompt, inputs, sampler.recipe, self.seed, self.stage, self.progress)
        made = sampler.models.decode(latents)[: len(pixels.source)]
        if is_black(made[-1], pixels.source[-1]):
            raise Refusal(f"Frames {window.new.start} to {window.new.stop - 1} came out black. {BLACK_CAUSES}")
        return made
