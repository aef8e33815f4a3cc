"""The miniature world's true try-ons, and faults to plant in them."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.counterpart import frames_like
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import world
from boomvvt_core.miniature.scene_files import save_take
from boomvvt_core.miniature.wardrobe import Top
from boomvvt_core.pipeline.edit_area import measured_area
from boomvvt_core.pipeline.garment_mask import region_from_masks
from boomvvt_core.pipeline.keyframes import choose_keyframes
from boomvvt_core.report.checks import COLOUR, FACE, FLICKER, LOOK, OLD, OUTSIDE, SEAM
from boomvvt_core.report.curves import measure
from boomvvt_core.report.findings import Report
from boomvvt_core.report.report_input import ReportInput

COUNT = 33
WINDOWS = [range(0, 11), range(11, 22), range(22, COUNT)]


@dataclass
class TrueTryOn:
    take: world.Take
    top: Top
    keyframes: object
    area: object
    folder: object

    @classmethod
    def numbered(cls, number, folder):
        rng = np.random.default_rng([world.UNSEEN, number])
        take = world.Take.random(rng, COUNT)
        top = Top.random(rng, unlike=take.worn)
        clip = open_clip(str(save_take(take, top, folder / "source").clip))
        masks = [take.garment(frame) for frame in range(COUNT)]
        region = region_from_masks(np.array(masks), take.subject, Category.UPPER)
        keyframes = choose_keyframes(clip, take.subject, region, TryOnConfig(category=Category.UPPER))
        for frame in keyframes.frames:
            keyframes = keyframes.with_still(frame, take.picture(frame, top))
        return cls(take, top, keyframes, measured_area(keyframes, None), folder)

    def true(self, frame):
        return self.take.picture(frame, self.top)

    def saved(self, picture):
        """Through the encoder, as a real result is."""
        write_frames([picture(frame) for frame in range(COUNT)], world.RATE, self.folder / "result.mp4")
        return self.folder / "result.mp4"

    def checked(self, picture):
        frames = frames_like(open_clip(str(self.saved(picture))), self.keyframes.clip)
        return ReportInput(self.keyframes, self.area, frames, WINDOWS)

    def darkened(self, frame, lightness):
        """The new top, by that much of CIELAB's L."""
        lab = cv2.cvtColor(self.true(frame).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        lab[self.take.garment(frame, self.top), 0] -= lightness
        return (255 * cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)).round().clip(0, 255).astype(np.uint8)

    def flicker(self, frame):
        """Frames 14, 16 and 18 are darker, so the steps into 14 to 19 are wrong."""
        return self.darkened(frame, 5 * (frame in (14, 16, 18)))

    def ramp(self, frame):
        """One unit a frame from 16 on, which is too slow to be flicker."""
        return self.darkened(frame, max(frame - 16, 0))

    def seam(self, frame):
        return self.darkened(frame, 5 * (frame in WINDOWS[2]))

    @cached_property
    def faces(self):
        """Three frames in which the face is to the camera, and clear of the post."""
        fronts = [frame for frame in range(COUNT) if np.cos(self.take.scene.yaw(frame)) > 0.5]
        return sorted(sorted(fronts, key=lambda frame: -self.face(frame).sum())[:3])

    def face(self, frame):
        above_neck = (
            np.arange(world.SIZE[1])[:, None] < self.take.scene.joints(frame)[1, 1] - 0.2 * self.take.scene.torso
        )
        return above_neck & (self.take.parts(frame, self.top) == world.Part.SKIN)

    def other_face(self, frame):
        picture = self.true(frame)
        picture[self.face(frame)] -= np.uint8(30 * (frame in self.faces))
        return picture

    def other_top(self, frame):
        """In the second window: another of the same cut."""
        other = Top.random(np.random.default_rng(0), unlike=self.top)
        return self._in_second_window(frame, replace(other, sleeve=self.top.sleeve, hem=self.top.hem))

    def old_top(self, frame):
        return self._in_second_window(frame, self.take.worn)

    def _in_second_window(self, frame, top):
        return self.take.picture(frame, top if frame in WINDOWS[1] else self.top)

    def other_print(self, frame):
        """In the second window: the right two colours, in checks."""
        picture = self.true(frame)
        if frame in WINDOWS[1]:
            rows, columns = np.indices(world.SIZE[::-1])
            across = columns - round(self.take.scene.joints(frame)[1, 0])
            checks = np.where((rows % 8 < 2) | (across % 8 < 2), 1, 0)
            cloth = self.take.garment(frame, self.top)
            picture[cloth] = np.array([self.top.colour, self.top.trim], np.uint8)[checks][cloth]
        return picture

    def old_collar(self, frame):
        """In frames 24 to 26."""
        old = self.take.garment(frame)
        rows = np.arange(world.SIZE[1])[:, None]
        collar = old & (rows < np.flatnonzero(old.any(axis=1))[0] + 8) & (frame in (24, 25, 26))
        return np.where(collar[..., None], self.take.picture(frame), self.true(frame))

    def blot(self, frame):
        """On the wall, in frames 4 to 6."""
        picture = self.true(frame)
        picture[4:20, 4:20] *= frame not in (4, 5, 6)
        return picture

    def planted(self):
        """By name: the pictures, the check that should find the fault, and the frames that hold it."""
        return {
            "flicker": (self.flicker, FLICKER, range(14, 20)),
            "colour ramp": (self.ramp, COLOUR, range(17, COUNT)),
            "seam": (self.seam, SEAM, [WINDOWS[2].start]),
            "changed face": (self.other_face, FACE, self.faces),
            "wrong garment": (self.other_top, COLOUR, WINDOWS[1]),
            "old garment": (self.old_top, COLOUR, WINDOWS[1]),
            "wrong print": (self.other_print, LOOK, WINDOWS[1]),
            "old collar": (self.old_collar, OLD, range(24, 27)),
            "blot on the wall": (self.blot, OUTSIDE, range(4, 7)),
        }

    def report(self, picture, look=None):
        take = self.checked(picture)
        return Report(take, measure(take, look))


def flagged(report, check):
    return np.flatnonzero(report.curves[check] > check.limit).tolist()
