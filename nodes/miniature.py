"""Registered only by `serve --models tiny`."""

from comfy_api.latest import io

from ..boomvvt_core.miniature.workflows import LOADER, PARTS
from ..boomvvt_core.models.qwen_edit.networks import tiny_image_model, tiny_image_text_encoder
from ..boomvvt_core.models.tiny.vae import tiny_vae
from ..boomvvt_core.models.wan_animate.networks import small_clip_vision, tiny_video_model, tiny_video_text_encoder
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
            "image model": tiny_image_model,
            "image text encoder": tiny_image_text_encoder,
            "video model": tiny_video_model,
            "video text encoder": tiny_video_text_encoder,
            "vae": tiny_vae,
            "clip vision": small_clip_vision,
        }
        return io.NodeOutput(builders[part]())
