from functools import partial
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io, ui

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.media.layer_folder import layer_name
from ..boomvvt_core.pipeline import result
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.pipeline.job_inputs import read_keep
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import panel_store, sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .keep import keep_of
from .marking import early_clip
from .saving import check_prefix, save_place
from .widgets import widget


class Composite(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTComposite",
            display_name="Composite (BooM-VVT)",
            category=sockets.MENU,
            description="Pastes a sampled try-on into the source again with other settings, and gives the matte.",
            inputs=[
                sockets.Render.Input("render", lazy=True, tooltip="From the video sampler."),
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
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def check(cls, **inputs: Any) -> TryOnConfig:
        del inputs["render"]
        keep = keep_of(cls.hidden, inputs.pop("keep", None))
        config = TryOnConfig(keep=keep, **inputs)
        if keep is not None and (clip := early_clip(cls.hidden)):
            read_keep(config, clip)
        return config

    @classmethod
    def execute(cls, render: Render, **settings: Any) -> io.NodeOutput:
        config = cls.check(render=render, **settings)
        progress = NodeProgress(cls.hidden)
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
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def execute(cls, render: Render) -> io.NodeOutput:
        return io.NodeOutput(sockets.video_of(render, result.write_side_by_side, NodeProgress(cls.hidden)))


class SaveLayer(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTSaveLayer",
            display_name="Save Garment Layer (BooM-VVT)",
            category=sockets.MENU,
            description="Saves what is pasted over the source as PNG frames with alpha, for a video editor.",
            inputs=[
                sockets.render_input(lazy=True),
                io.String.Input(
                    "filename_prefix", default="BooM-VVT/layer", tooltip="Each run makes a numbered folder in output/."
                ),
            ],
            hidden=sockets.HIDDEN,
            is_output_node=True,
        )

    @classmethod
    def check(cls, **inputs: Any) -> None:
        check_prefix(inputs["filename_prefix"])

    @classmethod
    def execute(cls, render: Render, filename_prefix: str) -> io.NodeOutput:
        folder, shown_as = save_place(filename_prefix, "layer", render.clip.size)
        result.write_layer(render, folder, NodeProgress(cls.hidden))
        first = ui.SavedImages([ui.SavedResult(layer_name(min(render.made)), shown_as, io.FolderType.output)])
        note = panel_store.show(cls.hidden, {"note": f"Saved in output/{shown_as}"})
        return io.NodeOutput(ui=first.as_dict() | note)
