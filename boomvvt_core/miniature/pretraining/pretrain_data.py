"""What the miniature base models are taught: about what the public ones can do, and none of what the LoRAs add.

The video model never sees an appended keyframe, nor a reference together with a video that is not blacked out.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...config import DEFAULTS, Category
from ...geometry import Array, Box, View
from ...keyframes.framing import panel_view
from ...masks.edit_area import EditArea
from ...masks.outlines import USUAL
from ...models.example import Example
from ...models.sheet import garment_sheet, panel_size
from ...models.tiny.parts import TINY_SHEET_AREA, TINY_WINDOW_AREA
from ...models.wan_animate import controls
from ...models.wan_animate.controls import window_spec_of
from ...models.wan_animate.inputs import Encode, WindowPixels, build_inputs
from ...models.wan_animate.layout import GUIDED, GUIDED_CLOTHES, MASK_FREE
from ...models.wan_animate.pose_drawing import draw_pose
from ...pipeline.boxes import at_most, plan_view
from ..wardrobe import HEMS, SLEEVES, Top, instruction_for, random_words
from ..world import FRAMES, SIZE, Take, product_photo

# A large model knows clothes when it sees them. This one learns to, by greying the top when it has no reference.
GREYING = replace(MASK_FREE, reference="black", appended="none")
GREY = Top((150, 150, 150), (150, 150, 150), "band", SLEEVES["cap"], HEMS["waist"])
SPEC = window_spec_of(GUIDED, TINY_WINDOW_AREA)
VIDEO_TASKS = {GUIDED: 0.3, GUIDED_CLOTHES: 0.45, GREYING: 0.25}
# Panels, garment photos (none: the top is named in words), and whether a dressed keyframe is shown.
IMAGE_TASKS = {(2, 1, False): 0.45, (2, 2, False): 0.1, (2, 0, False): 0.25, (1, 1, True): 0.12}
IMAGE_TASKS |= {(1, 1, False): 0.04, (2, 1, True): 0.04}


def video_examples(rng: np.random.Generator, frames: int, encode: Encode) -> Iterator[Example]:
    text = torch.zeros(1, 1, 32)
    seen = torch.zeros(1, 1, 1280)  # the model gives neither any weight
    while True:
        take = Take.random(rng)
        spans = [
            range(start, start + frames) for start in rng.integers(FRAMES - frames + 1, size=1 + 2 * (frames == 1))
        ]
        region = np.zeros((FRAMES, *SIZE[::-1]), bool)
        for frame in {0, FRAMES - 1}.union(*spans):
            region[frame] = take.garment(frame)
        area = EditArea(take.subject, region, {0: USUAL[Category.UPPER]})
        corners = area.bounds(range(0, FRAMES, 8)).corners + rng.integers(-2, 7, (2, 2)) * [[-1], [1]]
        view = at_most(plan_view(Box.around(corners), SIZE, DEFAULTS.megapixels, SPEC), SPEC)
        for span in spans:
            layout = replace(list(VIDEO_TASKS)[rng.choice(3, p=list(VIDEO_TASKS.values()))], faces="skipped")
            source = truth = np.array([view.picture(take.picture(frame)) for frame in span])
            blacked_out = None
            if layout.blacked_out == "nothing":
                truth = np.array([view.picture(take.picture(frame, GREY)) for frame in span])
            else:
                blacked_out = np.array(
                    [controls.blacked_out(area, f, view, layout.blacked_out == "person") for f in span]
                )
            shown = int(np.clip(rng.choice(span) + rng.integers(-8, 9), 0, FRAMES - 1))
            pixels = WindowPixels(
                source,
                np.array([draw_pose(take.subject.points[frame], view) for frame in span]),
                truth[: 5 * (frames > 5 and rng.random() < 0.15)],
                {0: view.picture(take.picture(shown))},
                blacked_out,
            )
            yield Example.of_video(build_inputs(layout, pixels, encode), truth, encode, text, seen)


def image_examples(rng: np.random.Generator, encode: Encode, read: Callable[[str], Tensor]) -> Iterator[Example]:
    area = TINY_SHEET_AREA

    def sheet(take: Take, frames: list[int], top: Top) -> Array:
        size = panel_size(len(frames), area)
        no_mask = np.zeros((1, 1), bool)
        views: list[View] = [panel_view(take.subject.skeleton(f), no_mask, Category.UPPER, SIZE, size) for f in frames]
        return np.hstack([view.picture(take.picture(f, top)) for view, f in zip(views, frames, strict=True)])

    while True:
        take = Take.random(rng)
        panels, photos, with_primary = list(IMAGE_TASKS)[rng.choice(len(IMAGE_TASKS), p=list(IMAGE_TASKS.values()))]
        # Keyframes are mostly square views, front first.
        liking = np.abs(take.subject.facing) ** 2 + 0.1
        frames = rng.choice(FRAMES, 3, p=liking / liking.sum()).tolist()
        words = [random_words(rng) for _ in range(3)]
        tops = [Top.random(rng) if photos else Top.named(named) for named in words]
        sheets = [encode(sheet(take, frames[:panels], top)[None]) for top in tops]
        for index, top in enumerate(tops):
            references = [sheets[index - 1]]
            if photos:
                views = [product_photo(top, back) for back in (False, True)[:photos]]
                references.append(encode(garment_sheet(views, area)[None]))
            if with_primary:
                references.append(encode(sheet(take, frames[2:], top)[None]))
            yield Example.of_image(references, sheets[index], read("" if photos else instruction_for(words[index])))
