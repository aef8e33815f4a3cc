"""Seeded takes of a dressed mannequin. Any take can be drawn in any top, so the right try-on is known."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from ..geometry import Array, Box
from ..pose.subject import Subject, follow
from .mannequin import ARMS, HAIR, SKIN, Colour, Scene
from .wardrobe import Top, hsv

SIZE = (144, 192)
FRAMES = 17
RATE = 8
POST_COLOUR = (30, 30, 36)
POST_RADIUS = 0.12
CHEST = (0.38, 0.3)  # half-width and half-depth, in torso lengths
FLARE = 0.2  # their growth below the hips
SUBPIXEL = 4  # bits
# Two streams of seeds that share no take.
TRAINING = 0
UNSEEN = 1


class Part(IntEnum):
    WALL, SKIN, HAIR, TROUSERS, CLOTH, TRIM, POST = range(7)


@dataclass(frozen=True, eq=False)
class Take:
    scene: Scene
    worn: Top
    trousers: Colour
    wall_seed: int
    post: tuple[float, float] | None  # where it starts and ends, in torso lengths from the middle of the body

    @classmethod
    def random(cls, rng: np.random.Generator, frames: int = FRAMES, post_share: float = 0.5) -> Self:
        length = (frames - 1) / (FRAMES - 1)
        scene = Scene(
            SIZE,
            frames,
            turn=rng.choice((-1, 1)) * rng.uniform(0.25, 0.6) * length,
            travel=rng.uniform(-0.08, 0.08) * length,
            heading=rng.choice((0, 0.5)) + rng.normal(0, 0.06),
            stride=rng.uniform(0, math.tau),
        )
        middle = rng.uniform(-0.25, 0.25)
        sweep = rng.choice((-0.3, 0.3)) * length
        post = (middle - sweep, middle + sweep) if rng.random() < post_share else None
        trousers = hsv(rng.random(), rng.uniform(0, 0.3), rng.uniform(0.33, 0.45))
        return cls(scene, Top.random(rng), trousers, int(rng.integers(2**31)), post)

    @cached_property
    def subject(self) -> Subject:
        return follow(np.array([self.scene.keypoints(frame) for frame in range(self.scene.frames)]), SIZE, RATE)

    @cached_property
    def wall(self) -> Array:
        """Soft blotches under slanting stripes."""
        rng = np.random.default_rng(self.wall_seed)
        blotches = cv2.resize(rng.normal(0, 9, (9, 7, 3)), SIZE, interpolation=cv2.INTER_CUBIC)
        rows, columns = np.indices(SIZE[::-1])
        slant = rng.uniform(0, math.pi)
        stripes = 12 * np.sin((rows * math.sin(slant) + columns * math.cos(slant)) / rng.uniform(3, 6))
        tint = hsv(rng.random(), rng.uniform(0, 0.22), rng.uniform(0.52, 0.72))
        return (tint + blotches + stripes[..., None]).clip(0, 255).astype(np.uint8)

    def picture(self, frame: int, top: Top | None = None) -> Array:
        top = top or self.worn
        return self._coloured(self.parts(frame, top), top, self.wall)

    def garment(self, frame: int, top: Top | None = None) -> Array:
        """Where the top shows."""
        parts = self.parts(frame, top or self.worn)
        return (parts == Part.CLOTH) | (parts == Part.TRIM)

    def parts(self, frame: int, top: Top) -> Array:
        """[H, W] the Part at each pixel, painted from far to near."""
        canvas = np.zeros(SIZE[::-1], np.uint8)
        scene = self.scene
        joints = scene.joints(frame)
        torso = scene.torso
        yaw = scene.yaw(frame)

        def stroke(start: Array, end: Array, radius: float, part: Part) -> None:
            first, last = (np.round(point * 2**SUBPIXEL).astype(int).tolist() for point in (start, end))
            cv2.line(canvas, first, last, (int(part),), round(2 * radius * torso), cv2.LINE_8, SUBPIXEL)

        def arm(line: list[int]) -> None:
            for reach, radius, part in ((2, 0.085, Part.SKIN), (top.sleeve, 0.12, Part.CLOTH)):
                for bone in range(math.ceil(reach)):
                    start = joints[line[bone]]
                    end = joints[line[bone + 1]]
                    stroke(start, start + (end - start) * min(reach - bone, 1), radius, part)

        for start, end in ((8, 11), (8, 9), (9, 10), (11, 12), (12, 13)):
            stroke(joints[start], joints[end], 0.15, Part.TROUSERS)
        head = joints[1] - (0, 0.42 * torso)
        stroke(joints[1], head, 0.08, Part.SKIN)
        stroke(head, head - (0, 0.06 * torso), 0.22, Part.HAIR)
        face = head + np.array((0.12 * math.sin(yaw), 0.04)) * torso
        if math.cos(yaw) > -0.3:
            stroke(face, face, 0.13 + 0.05 * math.cos(yaw), Part.SKIN)
        far, near = ARMS if math.sin(yaw) < 0 else ARMS[::-1]
        arm(far)
        self._paint_body(canvas, frame, top)
        arm(near)
        if self.post:
            middle = joints[1, 0] + np.interp(scene.time(frame), (0, 1), self.post) * torso
            canvas[:, np.abs(np.arange(SIZE[0]) - middle) < POST_RADIUS * torso] = Part.POST
        return canvas

    def _paint_body(self, canvas: Array, frame: int, top: Top) -> None:
        """An elliptical tube, so that its pattern turns with the mannequin."""
        neck = self.scene.joints(frame)[1]
        torso = self.scene.torso
        yaw = self.scene.yaw(frame)
        box = Box.around(neck + np.array([(-0.55, -0.1), (0.55, top.hem)]) * torso).clipped(SIZE)
        rows, columns = np.ogrid[box.slices]
        down = (rows - neck[1]) / torso
        half_width = math.hypot(CHEST[0] * math.cos(yaw), CHEST[1] * math.sin(yaw)) + FLARE * np.maximum(down - 1, 0)
        across = (columns - neck[0]) / torso / half_width
        round_body = (np.arcsin(across.clip(-1, 1)) - yaw + math.pi) % math.tau - math.pi
        cloth = np.where(top.trimmed(down, round_body), Part.TRIM, Part.CLOTH)
        canvas[box.slices] = np.where(np.abs(across) < 1, cloth, canvas[box.slices])

    def _coloured(self, parts: Array, top: Top, behind: Array) -> Array:
        palette = np.array([(0, 0, 0), SKIN, HAIR, self.trousers, top.colour, top.trim, POST_COLOUR], np.uint8)
        return cv2.copyTo(palette.take(parts, axis=0), parts, behind.copy())


def product_photo(top: Top, back: bool = False) -> Array:
    """The top alone, on white."""
    take = Take(Scene(SIZE, 1, travel=0, heading=0.5 * back), top, (0, 0, 0), 0, None)
    photo = np.where(take.garment(0)[..., None], take.picture(0), np.uint8(255))
    return np.ascontiguousarray(photo[Box(33, 32, 78, 104).slices])


def numbered(stream: int, number: int, post_share: float = 0.5) -> tuple[Take, Top]:
    """A take, and a top of another hue to try on."""
    rng = np.random.default_rng([stream, number])
    take = Take.random(rng, post_share=post_share)
    return take, Top.random(rng, unlike=take.worn)
