from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.category import Category
from ..boomvvt_core.geometry import size_of
from ..boomvvt_core.pipeline.keyframes import (
    Choice,
    Keyframes,
    Method,
    choose_keyframes,
    replace_keyframe,
)
from ..boomvvt_core.pipeline.people import find_subject
from ..boomvvt_core.pipeline.regions import region_from_masks
from ..boomvvt_core.pose.keypoints import Entries
from ..boomvvt_core.typed_lists import parse_numbers
from . import panels, sockets
from .feedback import NodeProgress
from .photos import photo_of


class KeyframesNode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTKeyframes",
            display_name="Keyframes (BooM-VVT)",
            category=sockets.MENU,
            description="Picks the frames that show the garment best, and adds one wherever a window would have none.",
            inputs=[
                sockets.video_input(),
                sockets.poses_input(),
                io.Mask.Input("region", tooltip="The garment that is worn now: one mask a frame, at any resolution."),
                sockets.category_input(),
                io.Combo.Input(
                    "method",
                    [method.value for method in Method],
                    tooltip="views finds a square front and back, and passes over blur and fades. "
                    "paper is the paper's Algorithm 1, for which the region's stride should be 1.",
                ),
                io.Int.Input("count", default=Choice.count, min=1, max=16, tooltip="How many frames to pick."),
                io.String.Input(
                    "frames", default="", tooltip="Pinned frames, counted from 0, as in: 12, 140. Empty picks for you."
                ),
                io.Float.Input(
                    "area_weight",
                    default=Choice.area_weight,
                    min=0,
                    max=1,
                    step=0.05,
                    advanced=True,
                    tooltip="How much the garment's area counts against the number of visible limbs.",
                ),
                io.Int.Input(
                    "window",
                    default=Choice.window,
                    min=9,
                    max=77,
                    step=4,
                    advanced=True,
                    tooltip="The sampler's window in frames. Lower it only for LoRAs trained on shorter windows.",
                ),
            ],
            outputs=[
                sockets.Keyframes.Output("keyframes", tooltip="The keyframes, with the clip, pose and region."),
                io.Image.Output("images", tooltip="The keyframes at full size, in the order chosen."),
                io.String.Output("summary", tooltip="Each keyframe's number, and why it was chosen."),
            ],
            hidden=[io.Hidden.unique_id],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(
        cls,
        video: Any,
        poses: Entries,
        region: torch.Tensor,
        category: str,
        method: str,
        count: int,
        frames: str,
        area_weight: float,
        window: int,
    ) -> io.NodeOutput:
        choice = Choice(Method(method), count, area_weight, parse_numbers(frames), window)
        clip, progress = sockets.clip_of(video), NodeProgress(cls.hidden.unique_id)
        subject, masks = find_subject(clip, poses, progress=progress), sockets.masks_of(region)
        worn = region_from_masks(masks, len(masks), size_of(masks[0]), subject, Category(category), progress)
        keyframes = choose_keyframes(clip, subject, worn, Category(category), choice)
        panel = panels.filmstrip(keyframes, progress)
        progress.show(f"Keyframes: {len(keyframes.frames)}")
        return io.NodeOutput(keyframes, sockets.images_of(keyframes), str(keyframes), ui=panel)


class ReplaceKeyframe(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTReplaceKeyframe",
            display_name="Replace Keyframe (BooM-VVT)",
            category=sockets.MENU,
            description="Uses a still of your own as a dressed keyframe.",
            inputs=[
                sockets.Keyframes.Input("keyframes", tooltip="From before or after the keyframe try-on."),
                io.Image.Input("image", tooltip="That frame with the new garment on, uncropped, at any size."),
                io.Int.Input(
                    "frame",
                    default=-1,
                    min=-1,
                    max=2**31,
                    tooltip="The frame of the clip that the still shows, counted from 0. -1 is the first keyframe.",
                ),
            ],
            outputs=sockets.dressed_outputs(),
            hidden=[io.Hidden.unique_id, io.Hidden.dynprompt],
        )

    @classmethod
    def execute(cls, keyframes: Keyframes, image: torch.Tensor, frame: int) -> io.NodeOutput:
        frame = keyframes.frames[0] if frame == -1 else frame
        replaced = replace_keyframe(keyframes, frame, photo_of(cls.hidden, "image", image))
        return io.NodeOutput(replaced, sockets.images_of(replaced))
