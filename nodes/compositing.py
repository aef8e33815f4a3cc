from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
import torch
from comfy_api.latest import io, ui

from ..boomvvt_core.pipeline import exports
from ..boomvvt_core.pipeline.render import Render
from ..boomvvt_core.region.matte import Pasting
from . import sockets
from .feedback import NodeProgress


class Composite(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def distance(name: str, default: float, about: str) -> Any:
            return io.Float.Input(
                name, default=default, min=0, max=0.3, step=0.01, tooltip=f"{about}, in torso lengths."
            )

        return io.Schema(
            node_id="BoomVVTComposite",
            display_name="Composite (BooM-VVT)",
            category=sockets.MENU,
            description="Pastes a sampled try-on into the source again with other settings, and gives the matte.",
            inputs=[
                sockets.Render.Input("render", tooltip="From the video sampler."),
                distance("grow", Pasting.grow, "How far the matte reaches beyond the garment"),
                distance("feather", Pasting.feather, "How soft the matte's edge is"),
                io.Boolean.Input(
                    "follow_changes",
                    default=True,
                    tooltip="Also paste what visibly changed beside the garment, such as a swinging hem.",
                ),
                io.Boolean.Input("keep_face", default=True, tooltip="Keep the source's face."),
                io.Mask.Input(
                    "keep", optional=True, tooltip="Pixels that stay the source's: one mask, or one for every frame."
                ),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The clip, composited with these settings."),
                io.Mask.Output("matte", tooltip="The matte as one small mask for every frame."),
                io.Video.Output("matte_video", tooltip="The matte at the source's size and timing."),
                sockets.Render.Output(
                    "composited", "render", tooltip="With these settings, for the layer or a side-by-side."
                ),
            ],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(
        cls,
        render: Render,
        grow: float,
        feather: float,
        follow_changes: bool,
        keep_face: bool,
        keep: torch.Tensor | None = None,
    ) -> io.NodeOutput:
        how = Pasting(grow, feather, follow_changes, keep_face, None if keep is None else sockets.masks_of(keep))
        render, progress = replace(render, pasting=how), NodeProgress(cls.hidden.unique_id)
        video = sockets.video_of(render, exports.write_video, progress)
        small = np.zeros(render.area.region.shape, np.float32)
        matte = sockets.video_of(render, partial(exports.write_matte, small=small), progress)
        return io.NodeOutput(video, torch.from_numpy(small), matte, render)


class SideBySide(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTSideBySide",
            display_name="Side by Side (BooM-VVT)",
            category=sockets.MENU,
            description="The source and the result in one video, with the source's timing and sound.",
            inputs=[sockets.render_input()],
            outputs=[io.Video.Output("video", tooltip="The source at left, and the result at right.")],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, render: Render) -> io.NodeOutput:
        return io.NodeOutput(sockets.video_of(render, exports.write_side_by_side, NodeProgress(cls.hidden.unique_id)))


class SaveLayer(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTSaveLayer",
            display_name="Save Garment Layer (BooM-VVT)",
            category=sockets.MENU,
            description="Saves what is pasted over the source as PNG frames with alpha, for a video editor.",
            inputs=[
                sockets.render_input(),
                io.String.Input(
                    "filename_prefix", default="BooM-VVT/layer", tooltip="Each run makes a numbered folder in output/."
                ),
            ],
            hidden=[io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, render: Render, filename_prefix: str) -> io.NodeOutput:
        output = folder_paths.get_output_directory()
        parent, name, counter, subfolder, _ = folder_paths.get_save_image_path(
            filename_prefix, output, *render.clip.size
        )
        folder = Path(parent) / f"{name}_{counter:05}_"
        exports.write_layer(render, folder, NodeProgress(cls.hidden.unique_id))
        shown = ui.SavedResult(
            exports.layer_name(min(render.made)), str(Path(subfolder) / folder.name), io.FolderType.output
        )
        return io.NodeOutput(ui=ui.SavedImages([shown]))
