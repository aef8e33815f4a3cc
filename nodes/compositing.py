from functools import partial
from pathlib import Path

import folder_paths
import numpy as np
import torch
from comfy_api.latest import io, ui

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.media.layer_folder import layer_name
from ..boomvvt_core.pipeline import result
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import sockets
from .feedback import NodeProgress
from .widgets import widget


class Composite(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTComposite",
            display_name="Composite (BooM-VVT)",
            category=sockets.MENU,
            description="Pastes a sampled try-on into the source again with other settings, and gives the matte.",
            inputs=[
                sockets.Render.Input("render", tooltip="From the video sampler."),
                widget("grow"),
                widget("feather"),
                widget("follow_changes"),
                widget("keep_face"),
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
        masks = None if keep is None else sockets.masks_of(keep)
        config = TryOnConfig(grow=grow, feather=feather, follow_changes=follow_changes, keep_face=keep_face, keep=masks)
        progress = NodeProgress(cls.hidden.unique_id)
        render = TryOnPipeline().composite(render, config).render
        video = sockets.video_of(render, result.write_video, progress)
        small = np.zeros(render.area.region.shape, np.float32)
        matte = sockets.video_of(render, partial(result.write_matte, small=small), progress)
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
        return io.NodeOutput(sockets.video_of(render, result.write_side_by_side, NodeProgress(cls.hidden.unique_id)))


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
        result.write_layer(render, folder, NodeProgress(cls.hidden.unique_id))
        shown = ui.SavedResult(layer_name(min(render.made)), str(Path(subfolder) / folder.name), io.FolderType.output)
        return io.NodeOutput(ui=ui.SavedImages([shown]))
