from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.category import Category
from ..boomvvt_core.host.files import work_folder
from ..boomvvt_core.kept.store import Store
from ..boomvvt_core.pipeline.people import find_subject
from ..boomvvt_core.pipeline.regions import STRIDE, region_from_pose, region_from_sam
from ..boomvvt_core.pose.keypoints import Entries
from . import sockets
from .feedback import NodeProgress
from .model_choices import load_sam, sam_choices


class GarmentRegion(io.ComfyNode):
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
                sockets.category_input(),
                io.Combo.Input(
                    "sam",
                    sam_choices(),
                    tooltip="A checkpoint in models/sams. facebook/sam-vit-base is downloaded on first use (0.4 GB). "
                    "none draws an outline from the skeleton instead.",
                ),
                io.Int.Input(
                    "stride",
                    default=STRIDE,
                    min=1,
                    max=240,
                    tooltip="SAM sees one frame in this many, and the pose carries its mask between. The paper uses 1.",
                ),
            ],
            outputs=[io.Mask.Output("region", tooltip="One small mask for every frame.")],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, video: Any, poses: Entries, category: str, sam: str, stride: int) -> io.NodeOutput:
        clip, progress = sockets.clip_of(video), NodeProgress(cls.hidden.unique_id)
        subject = find_subject(clip, poses, progress=progress)
        if segmenter := load_sam(sam):
            region = region_from_sam(
                clip, subject, Category(category), segmenter, stride, progress, Store(work_folder())
            )
        else:
            region = region_from_pose(subject, Category(category), progress)
        return io.NodeOutput(torch.from_numpy(region).float())
