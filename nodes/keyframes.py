from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from ..boomvvt_core.pose.keypoints import Entries
from . import panels, sockets
from .feedback import NodeProgress
from .photos import photo_of
from .widgets import widget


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
                widget("category"),
                widget("method"),
                widget("count"),
                widget("frames"),
                widget("area_weight", advanced=True),
                widget("window", advanced=True),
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
        config = TryOnConfig(
            region=sockets.masks_of(region),
            category=category,
            method=method,
            count=count,
            frames=frames,
            area_weight=area_weight,
            window=window,
        )
        progress = NodeProgress(cls.hidden.unique_id)
        pipeline = TryOnPipeline(progress=progress)
        clip = sockets.clip_of(video)
        subject = pipeline.follow_person(clip, poses, config)
        keyframes = pipeline.choose_keyframes(clip, subject, pipeline.mask_garment(clip, subject, config), config)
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
                    tooltip="The frame of the clip that the still shows, counted from 0. -1 is the first of `images`.",
                ),
            ],
            outputs=sockets.dressed_outputs(),
            hidden=[io.Hidden.unique_id, io.Hidden.dynprompt],
        )

    @classmethod
    def execute(cls, keyframes: Keyframes, image: torch.Tensor, frame: int) -> io.NodeOutput:
        frame = keyframes.stills[0] if frame == -1 else frame
        replaced = keyframes.with_still(frame, photo_of(cls.hidden, "image", image))
        return io.NodeOutput(replaced, sockets.images_of(replaced))
