"""The examples of the three video stages (the paper's 3.3.2). In each, the real footage is the answer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...config import TryOnConfig
from ...geometry import Box, View
from ...masks.edit_area import EditArea, measure_new_garment
from ...masks.outlines import USUAL
from ...media.clip import Clip, open_clip
from ...models.base import WindowSpec
from ...models.example import Example
from ...models.wan_animate.controls import blacked_out, face_crop, window_spec_of
from ...models.wan_animate.inputs import WindowPixels
from ...models.wan_animate.layout import Layout
from ...models.wan_animate.pose_drawing import draw_pose
from ...pipeline.boxes import at_most, plan_view
from ...pipeline.keyframes import Keyframes, choose_keyframes
from ...pipeline.planning import plan
from ...pipeline.window_frames import window_request
from ...pipeline.windows import Window
from ...pose.faces import face_outline
from ..examples import VideoExamples, training_area
from .clips import reopen
from .pairs import Portrait
from .records import AnalysedClip, PseudoPair, PseudoVideo

KEYFRAME_COUNTS = (1, 2, 2, 2, 3)
CONTINUED = 0.25  # of opening windows are given overlap frames, or a set of short clips would never show any


@dataclass(frozen=True)
class VideoStages:
    examples: VideoExamples
    layout: Layout
    config: TryOnConfig
    largest_area: int | None
    draws: int  # choices of keyframes for each clip
    windows: int  # at most, for each draw

    @property
    def spec(self) -> WindowSpec:
        return window_spec_of(self.layout, self.largest_area)

    def stage_1(self, record: AnalysedClip, rng: np.random.Generator) -> Iterator[Example]:
        """The layout blacks the garment out, and random frames of the clip show it."""
        return self._from_clip(record, None, rng)

    def stage_2(self, record: PseudoPair, rng: np.random.Generator) -> Iterator[Example]:
        """One photo in another garment is the video, and the other photo is its keyframe."""
        portraits = [Portrait.read(photo) for photo in record.pair.photos]
        for real, other, image in zip(portraits, portraits[::-1], record.images, strict=True):
            subject = real.subject
            source = real.edited(image).picture
            changed = measure_new_garment(
                source, real.picture, Box.whole(subject.size), None, subject.skeleton(0), record.reach
            )
            area = EditArea(subject, real.region[None], {0: changed | USUAL[record.pair.category]})
            needed = Box.whole(subject.size) if self.config.whole_frame else area.bounds(range(1))
            view = plan_view(needed, subject.size, self.config.megapixels, self.spec)
            view = at_most(view, self.spec)
            across = _carried(view, real, other)
            pixels = WindowPixels(
                source=view.picture(source)[None],
                pose=draw_pose(subject.points[0], view)[None],
                overlap=view.picture(source)[None][:0],
                keyframes={0: across.picture(other.picture)},
                blacked_out=blacked_out(area, 0, view, self.layout.blacked_out == "person")[None],
                faces=face_crop(source, face_outline(subject, 0))[None],
                keyframe_poses={0: draw_pose(other.subject.points[0], across)},
            )
            yield self.examples.of_pixels(self.layout, pixels, view.picture(real.picture)[None])

    def stage_3(self, record: PseudoVideo, rng: np.random.Generator) -> Iterator[Example]:
        """The pseudo video is the source. Its first draw has the keyframes that sampling would pick."""
        return self._from_clip(record.clip, open_clip(str(record.video)), rng)

    def _from_clip(self, record: AnalysedClip, pseudo: Clip | None, rng: np.random.Generator) -> Iterator[Example]:
        real, subject, region = reopen(record)

        def choose(frames: list[int]) -> Keyframes:
            config = TryOnConfig(category=record.category, frames=frames)
            return choose_keyframes(real, subject, region, config, self.spec)

        picked = choose([])
        usable = np.flatnonzero(picked.fit == picked.fit.max())
        for draw in range(self.draws):
            frames = rng.choice(usable, min(rng.choice(KEYFRAME_COUNTS), len(usable)), replace=False).tolist()
            keyframes = picked if pseudo and not draw else choose(frames)
            # The writer pads an odd side by a pixel, which no crop reaches.
            keyframes = replace(keyframes, clip=replace(pseudo, size=real.size)) if pseudo else keyframes
            for frame in keyframes.frames:
                keyframes = keyframes.with_still(frame, real.frame(frame))
            yield from self._windows(keyframes, real, rng)

    def _windows(self, keyframes: Keyframes, real: Clip, rng: np.random.Generator) -> Iterator[Example]:
        area = training_area(keyframes)
        planned = list(plan(area, self.spec, self.config).items())
        for index in sorted(rng.permutation(len(planned))[: self.windows]):
            window, view = planned[index]
            later = window.new[self.spec.overlap :]
            if not window.overlap and rng.random() < CONTINUED and any(frame in later for frame in window.keyframes):
                window = Window(later, self.spec.overlap, tuple(frame for frame in window.keyframes if frame in later))
            finished = real.frames(window.frames[: window.overlap])
            pixels = WindowPixels.of(window_request(keyframes, area, finished, window, view, self.spec))
            truth = np.array([view.picture(picture) for picture in real.frames(window.frames)])
            yield self.examples.of_pixels(self.layout, pixels, truth)


def _carried(view: View, start: Portrait, end: Portrait) -> View:
    """The view of `end` that has its person at the place and size of `start`'s, as a keyframe of a window has."""
    here = start.subject.skeleton(0)
    there = end.subject.skeleton(0)
    corners = there.joints[1] + (view.box.corners - here.joints[1]) * there.torso / here.torso
    return View(Box.around(corners.round()), view.size)
