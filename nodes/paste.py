from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.pipeline.keyframes import Keyframes
from ..boomvvt_core.pipeline.replay import Replay
from ..boomvvt_core.pipeline.result import write_video
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .marking import early_clip
from .model_choices import sam_choices, sam_settings


class PasteGarment(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTPasteGarment",
            display_name="Paste Garment (BooM-VVT)",
            category=sockets.MENU,
            description="Pastes the garment from any video model's try-on into the source, and nothing else.",
            inputs=[
                sockets.Keyframes.Input("keyframes", lazy=True, tooltip="From Keyframes. They bring the source."),
                io.Video.Input("generated", tooltip="The same clip after a try-on, at any size."),
                io.Combo.Input("sam", sam_choices(), tooltip="Finds the new garment, which SAM 2.1 then tracks."),
            ],
            outputs=[
                io.Video.Output("video", tooltip="The finished clip, with the source's size, timing and sound."),
                sockets.Render.Output("render", tooltip="For Composite, the report or the garment layer."),
            ],
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def check(cls, **inputs: Any) -> None:
        if source := early_clip(cls.hidden):
            Replay(sockets.clip_of(inputs["generated"]), source)
        sam_settings(inputs["sam"], with_tracker=True)

    @classmethod
    def execute(cls, keyframes: Keyframes, generated: Any, sam: str) -> io.NodeOutput:
        progress = NodeProgress(cls.hidden)
        config = TryOnConfig(**sam_settings(sam))
        render = TryOnPipeline(progress=progress).paste(keyframes, sockets.clip_of(generated), config).render
        return io.NodeOutput(sockets.video_of(render, write_video, progress), render)
