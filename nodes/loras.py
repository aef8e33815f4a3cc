from typing import Any

import folder_paths
from comfy_api.latest import io

from ..boomvvt_core.host import model_files
from ..boomvvt_core.host.lora_keys import LoraFile, read_lora
from ..boomvvt_core.host.loras import apply_loras
from ..boomvvt_core.models.qwen_edit.spec import QWEN
from ..boomvvt_core.models.wan_animate import remembered_layouts
from ..boomvvt_core.models.wan_animate.lora_roles import check_roles
from ..boomvvt_core.models.wan_animate.spec import WAN
from ..boomvvt_core.models.wan_animate.video_loras import VideoLoras
from . import sockets
from .widgets import widget

NO_LORA = "none"


def _strength(name: str) -> Any:
    return io.Float.Input(name, default=1, min=-4, max=4, step=0.05, tooltip="1 is as trained.")


def _read(name: str) -> LoraFile:
    return read_lora(model_files.in_folder("loras", name))


class TryOnLoraLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTTryOnLoraLoader",
            display_name="Load Try-On LoRA (BooM-VVT)",
            category=sockets.MENU,
            description="Loads the multi-frame try-on LoRA in any key dialect, and refuses one that does not fit.",
            inputs=[
                io.Model.Input("model", tooltip="Qwen-Image-Edit-2511."),
                io.Combo.Input(
                    "lora",
                    folder_paths.get_filename_list("loras"),
                    tooltip="The try-on LoRA. The Lightning LoRA goes through core's loader instead.",
                ),
                _strength("strength"),
            ],
            outputs=[io.Model.Output(tooltip="For the keyframe try-on.")],
        )

    @classmethod
    def execute(cls, model: Any, lora: str, strength: float) -> io.NodeOutput:
        return io.NodeOutput(apply_loras(model, QWEN, [(_read(lora), strength)]))


class VideoLoraLoader(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        names = [NO_LORA, *folder_paths.get_filename_list("loras")]
        return io.Schema(
            node_id="BoomVVTVideoLoraLoader",
            display_name="Load Video LoRAs (BooM-VVT)",
            category=sockets.MENU,
            description="Loads the Appearance and Location LoRAs, which open the mask-free route.",
            inputs=[
                io.Model.Input("model", tooltip="Wan 2.2 Animate."),
                io.Combo.Input("appearance", names, tooltip="Carries the garment from the keyframes into the video."),
                _strength("appearance_strength"),
                io.Combo.Input("location", names, tooltip="Finds where the garment goes, with no mask."),
                _strength("location_strength"),
                widget("layout"),
            ],
            outputs=[io.Model.Output(tooltip="For the video sampler.")],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> float:
        return remembered_layouts.last_change()

    @classmethod
    def execute(
        cls,
        model: Any,
        appearance: str,
        appearance_strength: float,
        location: str,
        location_strength: float,
        layout: str,
    ) -> io.NodeOutput:
        first, second = (None if name == NO_LORA else _read(name) for name in (appearance, location))
        loras = VideoLoras(first, second, appearance_strength, location_strength, layout)
        check_roles(loras)
        return io.NodeOutput(apply_loras(model, WAN, loras.weighted, loras.layout))
