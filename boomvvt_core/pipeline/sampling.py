"""Stage 6: the video, window by window."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import Refusal
from ..geometry import Array, View
from ..host import loras
from ..host.limits import limits_of
from ..host.sampling import BLACK_CAUSES
from ..host.wan import VideoModels
from ..pose.drawing import draw_pose
from ..pose.faces import face_crop, face_outline
from ..progress import Progress, counted, silent
from ..region.edit_area import EditArea
from ..region.masks import changed, grow
from ..region.matte import CHANGE_REACH, Pasting, match_colour
from ..video.frames import back_and_forth
from ..video.inputs import WindowPixels, build_inputs, reference_picture
from ..video.layout import Layout
from ..video.recipe import VIDEO_PROMPT, Recipe, Route, choose_route, video_recipe
from ..video.windows import Window
from .keyframes import Keyframes, is_black
from .planning import Framing, plan
from .render import Render
from .workspace import Workspace


@dataclass(frozen=True)
class Sampling:
    route: Route = Route.AUTO
    seed: int = 0
    steps: int = 0  # 0: the route's own number
    distillation_merged: bool = False
    clothes_only: bool = False  # the guided route blacks out the clothes, not the whole person
    framing: Framing = field(default_factory=Framing)
    speed_lora_named: bool = True  # False: the LoRAs on the model may all be for something else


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

    def __str__(self) -> str:
        return f"{self.route} route, {self.recipe.steps} steps"

    def run(self, keyframes: Keyframes, area: EditArea, work_folder: Path, progress: Progress = silent) -> Render:
        planned = plan(area, self.layout, self.how.framing, self.limits.largest_area)
        # Every prompt comes first, so that the encoders never push the video model out of memory.
        text, prompts = self.models.encode_text(VIDEO_PROMPT), {}
        for window, view in counted(planned.items(), len(planned), "Reading the keyframes", progress):
            picture = keyframes.picture(window.keyframes[0])
            prompts[window] = self.models.with_reference(text, reference_picture(self.layout, view.picture(picture)))
        render = Render(keyframes.clip, area, Workspace(work_folder))
        try:
            for number, (window, view) in enumerate(planned.items()):
                stage = f"Window {number + 1} of {len(planned)} ({self})"
                # Whole composited frames, since the last window may have had another box.
                finished = render.composited(Pasting(), window.frames[: window.guidance])
                pixels = window_pixels(keyframes, area, finished, window, view, self.layout, progress)
                self._sample(render, window, view, pixels, prompts.pop(window), stage, progress)
        except BaseException:
            render.workspace.remove()
            raise
        return render

    def _sample(
        self,
        render: Render,
        window: Window,
        view: View,
        pixels: WindowPixels,
        prompt: Any,
        stage: str,
        progress: Progress,
    ) -> None:
        models, new = self.models, slice(window.guidance, len(window.frames))
        inputs = build_inputs(self.layout, pixels, models.encode)
        latents = models.sample(prompt, inputs, self.recipe, self.how.seed + window.new.start, stage, progress)
        made = models.decode(latents)[new]
        if is_black(made[-1], pixels.source[-1]):
            raise Refusal(f"Frames {window.new.start} to {window.new.stop - 1} came out black. {BLACK_CAUSES}")

        # What the VAE alone does to the source is not a change.
        if self.layout.blacked_out == "nothing":
            untouched = inputs.conditioning[:, :, 1:]
        else:
            untouched = models.encode(pixels.source[back_and_forth(len(pixels.source))])
        round_trip = models.decode(untouched)[new]
        reaches = CHANGE_REACH * render.area.subject.torso * view.scale
        quiet = np.array([~grow(render.area.draw(frame, view), reaches[frame]) for frame in window.new])
        if pixels.blacked_out is not None:
            quiet &= ~pixels.blacked_out[new]
        made = match_colour(made, pixels.source[new], quiet)
        render.store(window, view, made, np.array(list(map(changed, round_trip, made, quiet))))


def window_pixels(
    keyframes: Keyframes,
    area: EditArea,
    finished: Iterable[Array],
    window: Window,
    view: View,
    layout: Layout,
    progress: Progress = silent,
) -> WindowPixels:
    """`finished` are the whole frames that the window continues from."""
    subject, frames = keyframes.subject, window.frames
    source, faces = [], []
    pictures = counted(keyframes.clip.frames(frames), len(frames), "Cropping the window", progress)
    for picture, frame in zip(pictures, frames, strict=True):
        source.append(view.picture(picture))
        if layout.faces == "crops":
            faces.append(face_crop(picture, face_outline(subject, frame)))
    blacked_out: Array | None = None
    if layout.blacked_out != "nothing":
        blacked_out = np.array([area.blacked_out(f, view, layout.blacked_out == "person") for f in frames])
    guidance = [view.picture(picture) for picture in finished]
    return WindowPixels(
        source=np.array(source),
        pose=np.array([draw_pose(subject.points[frame], view) for frame in frames]),
        guidance=np.array(guidance, np.uint8).reshape(-1, *source[0].shape),
        keyframes={frame - frames.start: view.picture(keyframes.picture(frame)) for frame in window.keyframes},
        blacked_out=blacked_out,
        faces=np.array(faces) if faces else None,
    )
