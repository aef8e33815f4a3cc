from dataclasses import replace
from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.geometry import size_of
from ..boomvvt_core.pipeline.clicks import parse_clicks
from ..boomvvt_core.pipeline.keyframes import Keyframes, check_exists, check_still
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from ..boomvvt_core.pose.keypoints import Entries
from . import marking, panel_store, panels, sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .model_choices import NONE
from .photos import photo_of
from .signatures import signatures_of
from .upstream import sam_behind
from .widgets import widget


class KeyframesNode(ChecksFirst):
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
                io.Mask.Input(
                    "region", lazy=True, tooltip="The garment that is worn now: one mask a frame, at any resolution."
                ),
                widget("category"),
                widget("method"),
                widget("count"),
                widget("frames"),
                widget("area_weight", advanced=True),
                widget("window", advanced=True),
                sockets.clicks_input("mend", "Clicks that add to the region (+) or take from it (-)."),
            ],
            outputs=[
                sockets.Keyframes.Output("keyframes", tooltip="The keyframes, with the clip, pose and region."),
                io.Image.Output("images", tooltip="The keyframes at full size, in the order chosen."),
                io.String.Output("summary", tooltip="Each keyframe's number, and why it was chosen."),
            ],
            hidden=sockets.HIDDEN,
            has_intermediate_output=True,
        )

    @classmethod
    def check(cls, **inputs: Any) -> None:
        clip = sockets.clip_of(inputs["video"])
        marking.offer(signatures_of(cls.hidden).clip(cls.hidden.unique_id), clip)
        for frame in TryOnConfig(frames=inputs["frames"]).frames:
            check_exists(frame, len(clip))
        marking.checked_clicks(cls.hidden, inputs.get("mend", ""), cls._sam())

    @classmethod
    def execute(
        cls, video: Any, poses: Entries, region: torch.Tensor, mend: str = "", **settings: Any
    ) -> io.NodeOutput:
        config = TryOnConfig(region=sockets.masks_of(region), **settings)
        progress = NodeProgress(cls.hidden)
        pipeline = TryOnPipeline(progress=progress)
        clip = sockets.clip_of(video)
        subject = pipeline.follow_person(clip, poses, config)
        mask = pipeline.mask_garment(clip, subject, config)

        clicks = parse_clicks(mend)
        added = marking.followed(pipeline, clip, cls._sam(), clicks, True, size_of(mask[0]))
        removed = marking.followed(pipeline, clip, cls._sam(), clicks, False, size_of(mask[0]))
        if added is not None:
            mask = mask | added
        if removed is not None:
            mask = mask & ~removed

        keyframes = replace(pipeline.choose_keyframes(clip, subject, mask, config), added=added, removed=removed)
        panel = panel_store.show(cls.hidden, panels.filmstrip(keyframes, progress))
        return io.NodeOutput(keyframes, sockets.images_of(keyframes), str(keyframes), ui=panel)

    @classmethod
    def _sam(cls) -> str:
        return sam_behind(cls.hidden.dynprompt, cls.hidden.unique_id) or NONE


class ReplaceKeyframe(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTReplaceKeyframe",
            display_name="Replace Keyframe (BooM-VVT)",
            category=sockets.MENU,
            description="Uses a still of your own as a dressed keyframe.",
            inputs=[
                sockets.Keyframes.Input("keyframes", lazy=True, tooltip="From before or after the keyframe try-on."),
                io.Image.Input("image", tooltip="That frame with the new garment on, uncropped, at any size."),
                io.Int.Input(
                    "frame",
                    default=-1,
                    min=-1,
                    max=2**31,
                    tooltip="The frame of the clip that the still shows, counted from 0. -1 is the first of `images`.",
                ),
            ],
            outputs=sockets.dressed_outputs(),
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def check(cls, **inputs: Any) -> None:
        if clip := marking.early_clip(cls.hidden):
            frame = inputs["frame"]
            still = photo_of(cls.hidden, "image", inputs["image"])
            check_still(clip, max(frame, 0), still)

    @classmethod
    def execute(cls, keyframes: Keyframes, image: torch.Tensor, frame: int) -> io.NodeOutput:
        frame = keyframes.stills[0] if frame == -1 else frame
        replaced = keyframes.with_still(frame, photo_of(cls.hidden, "image", image))
        return io.NodeOutput(replaced, sockets.images_of(replaced))
