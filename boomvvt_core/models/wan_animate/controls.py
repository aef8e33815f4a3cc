"""What Wan-Animate is shown of each frame, beside the frame itself: its pose, its face, and a mask."""

import math
from functools import partial

import cv2
import numpy as np

from ...geometry import Array, Box, View, size_of
from ...masks.edit_area import EditArea
from ...masks.envelope import draw_shapes
from ...masks.ops import grow_roughly, in_blocks
from ...masks.outlines import BODY, head_shape
from ...pose.faces import face_outline
from ..base import BLACKED_OUT, WindowSpec
from ..wan_base.spec import PIXELS_PER_LATENT
from .latents import GEOMETRY
from .layout import Layout
from .pose_drawing import draw_pose
from .spec import QUADRATIC_FROM

CROP_SIZE = 512  # of a face
GROWTH = math.sqrt(1.3) - 1  # of each side of a face's box; Wan2.2's preprocess/utils.py grows the area 1.3 times
BLACK_MARGIN = 0.1  # torso lengths
BLOCK = 32  # pixels, as in ComfyUI's Wan-Animate template


def window_spec_of(layout: Layout, largest_area: int | None = None, steps: int = 1) -> WindowSpec:
    return WindowSpec(
        GEOMETRY,
        length=layout.window,
        overlap=layout.guidance,
        steps=steps,
        smallest_area=layout.smallest_area,
        largest_area=largest_area,
        splits_at_turns=layout.splits_at_turns,
        takes_keyframes=layout.appended != "none",
        quadratic_from=QUADRATIC_FROM,
        controls=partial(controls_of, layout),
    )


def controls_of(layout: Layout, picture: Array, frame: int, view: View, area: EditArea) -> dict[str, Array]:
    controls = {"pose": draw_pose(area.subject.points[frame], view)}
    if layout.blacked_out != "nothing":
        controls[BLACKED_OUT] = blacked_out(area, frame, view, whole_person=layout.blacked_out == "person")
    if layout.faces == "crops":
        controls["faces"] = face_crop(picture, face_outline(area.subject, frame))
    return controls


def blacked_out(area: EditArea, frame: int, view: View, whole_person: bool) -> Array:
    """Hard and on the latent grid, so that the same mask blanks the pixels and conditions the model."""
    skeleton = area.subject.skeleton(frame)
    mask = area.draw(frame, view)
    if whole_person:
        mask |= draw_shapes([*BODY.shapes(skeleton), head_shape(skeleton)], view)
    block = BLOCK if min(view.size) >= 10 * BLOCK else PIXELS_PER_LATENT
    mask = in_blocks(grow_roughly(mask, BLACK_MARGIN * skeleton.torso * view.scale), block)
    if area.keep is None:
        return mask
    # A model that cannot see the bag draws one of its own, and then there are two.
    latents = view.size[0] // PIXELS_PER_LATENT, view.size[1] // PIXELS_PER_LATENT
    shown = cv2.resize(area.kept(frame, view).astype(np.float32), latents, interpolation=cv2.INTER_AREA) > 0.5
    return mask & (cv2.resize(shown.view(np.uint8), view.size, interpolation=cv2.INTER_NEAREST) == 0)


def face_crop(picture: Array, outline: Array | None) -> Array:
    """Black where there is no face to crop."""
    if outline is None:
        return np.zeros((CROP_SIZE, CROP_SIZE, 3), np.uint8)
    added = np.ptp(outline, axis=0) * GROWTH
    corners = [outline.min(axis=0) - added * (0.5, 0.75), outline.max(axis=0) + added * (0.5, 0.25)]
    box = Box.around(np.floor(corners)).clipped(size_of(picture))
    return cv2.resize(picture[box.slices], (CROP_SIZE, CROP_SIZE))
