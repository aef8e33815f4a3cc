"""Registered only by `serve --models tiny`."""

from comfy_api.latest import io

from ..boomvvt_core.miniature.workflows import LOADER, STAND_INS
from ..boomvvt_core.models.presets import named
from . import sockets

BUILDERS = {each.part: each.builder for each in STAND_INS.values()}


class MiniatureLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id=LOADER,
            display_name="Load Miniature Model (BooM-VVT)",
            category=sockets.MENU,
            description="A small model of the real class. It is random, or knows only a drawn world.",
            inputs=[io.Combo.Input("part", list(BUILDERS), tooltip="The model that it stands in for.")],
            outputs=[io.AnyType.Output("model", tooltip="Of the type that the real loader gives.")],
        )

    @classmethod
    def execute(cls, part: str) -> io.NodeOutput:
        return io.NodeOutput(named(BUILDERS[part])())
