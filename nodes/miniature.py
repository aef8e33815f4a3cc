"""Registered only by `serve --models tiny`."""

from comfy_api.latest import io

from ..boomvvt_core.host import miniature, small
from ..boomvvt_core.miniature.workflows import LOADER, PARTS
from . import sockets


class MiniatureLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id=LOADER,
            display_name="Load Miniature Model (BooM-VVT)",
            category=sockets.MENU,
            description="A small model of the real class. It knows only the drawn world that it was trained on.",
            inputs=[io.Combo.Input("part", list(PARTS.values()), tooltip="The model that it stands in for.")],
            outputs=[io.AnyType.Output("model", tooltip="Of the type that the real loader gives.")],
        )

    @classmethod
    def execute(cls, part: str) -> io.NodeOutput:
        builders = {
            "image model": miniature.image_model,
            "image text encoder": miniature.image_text_encoder,
            "video model": miniature.video_model,
            "video text encoder": miniature.video_text_encoder,
            "vae": miniature.vae,
            "clip vision": small.clip_vision,
        }
        return io.NodeOutput(builders[part]())
