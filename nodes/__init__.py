"""The nodes: schemas and thin execute methods over boomvvt_core.pipeline."""

import os

from comfy_api.latest import ComfyExtension, io

from ..boomvvt_core.models.tiny.parts import SWITCH
from . import compositing, keyframe_edit, keyframes, loras, master, paste, pose, region, report, routes, video


class Extension(ComfyExtension):
    async def on_load(self) -> None:
        routes.register()

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        nodes: list[type[io.ComfyNode]] = [
            pose.DWPoseNode,
            pose.SelectPerson,
            region.GarmentRegion,
            keyframes.KeyframesNode,
            keyframes.ReplaceKeyframe,
            keyframe_edit.GarmentNode,
            keyframe_edit.KeyframeTryOn,
            loras.TryOnLoraLoader,
            loras.VideoLoraLoader,
            video.VideoSamplerNode,
            paste.PasteGarment,
            compositing.Composite,
            compositing.SideBySide,
            compositing.SaveLayer,
            master.Combine,
            master.SaveMaster,
            report.ReportNode,
            report.Review,
        ]
        if os.environ.get(SWITCH):
            from .miniature import MiniatureLoader

            nodes.append(MiniatureLoader)
        return nodes
