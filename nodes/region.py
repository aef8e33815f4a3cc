from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from ..boomvvt_core.pose.keypoints import Entries
from . import sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .model_choices import sam_choices, sam_settings
from .widgets import widget


class GarmentRegion(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTGarmentRegion",
            display_name="Garment Region (BooM-VVT)",
            category=sockets.MENU,
            description="Finds the garment that is worn now, by prompting SAM from the pose.",
            inputs=[
                sockets.video_input(),
                sockets.poses_input(),
                widget("category"),
                io.Combo.Input(
                    "sam",
                    sam_choices(),
                    tooltip="A checkpoint in models/sams. facebook/sam-vit-base is downloaded on first use (0.4 GB). "
                    "none draws an outline from the skeleton instead.",
                ),
                widget("stride"),
            ],
            outputs=[io.Mask.Output("region", tooltip="One small mask for every frame.")],
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def check(cls, **inputs: Any) -> TryOnConfig:
        return TryOnConfig(category=inputs["category"], stride=inputs["stride"], **sam_settings(inputs["sam"]))

    @classmethod
    def execute(cls, video: Any, poses: Entries, **settings: Any) -> io.NodeOutput:
        config = cls.check(**settings)
        pipeline = TryOnPipeline(progress=NodeProgress(cls.hidden))
        clip = sockets.clip_of(video)
        region = pipeline.mask_garment(clip, pipeline.follow_person(clip, poses, config), config)
        return io.NodeOutput(torch.from_numpy(region).float())
