import logging
from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.category import Category
from ..boomvvt_core.host.files import work_folder
from ..boomvvt_core.host.qwen import ImageModels
from ..boomvvt_core.kept.store import Store
from ..boomvvt_core.keyframes.garment import PROMPT, Garment
from ..boomvvt_core.pipeline.dressing import Dressing, dress_keyframes
from ..boomvvt_core.pipeline.keyframes import Keyframes, back_warning
from ..boomvvt_core.typed_lists import parse_seeds
from . import panels, sockets
from .feedback import NodeProgress
from .photos import photo_of
from .upstream import names_speed_lora, origin_of

AS_KEYFRAMES = "as the keyframes"


class GarmentNode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        transparency = "Where the {} photo is transparent. Not needed if it comes straight from Load Image."
        return io.Schema(
            node_id="BoomVVTGarment",
            display_name="Garment (BooM-VVT)",
            category=sockets.MENU,
            description="The garment to put on: its front, and its back if you have a photo of it.",
            inputs=[
                io.Image.Input("front", tooltip="A photo of the front, best on a plain background."),
                io.String.Input("description", default="", tooltip="A few words, such as: a long wool coat."),
                io.Mask.Input("front_alpha", optional=True, tooltip=transparency.format("front")),
                io.Image.Input("back", optional=True, tooltip="A photo of the back. Without one the model guesses."),
                io.Mask.Input("back_alpha", optional=True, tooltip=transparency.format("back")),
            ],
            outputs=[sockets.Garment.Output("garment", tooltip="For the keyframe try-on.")],
            hidden=[io.Hidden.unique_id, io.Hidden.dynprompt],
        )

    @classmethod
    def execute(
        cls,
        front: torch.Tensor,
        description: str,
        front_alpha: torch.Tensor | None = None,
        back: torch.Tensor | None = None,
        back_alpha: torch.Tensor | None = None,
    ) -> io.NodeOutput:
        back_photo = None if back is None else photo_of(cls.hidden, "back", back, back_alpha)
        return io.NodeOutput(Garment(photo_of(cls.hidden, "front", front, front_alpha), back_photo, description))


class KeyframeTryOn(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTKeyframeTryOn",
            display_name="Keyframe Try-On (BooM-VVT)",
            category=sockets.MENU,
            description="Dresses the keyframes with Qwen-Image-Edit-2511, two to a pass. Chain it to add layers.",
            inputs=[
                io.Model.Input("model", tooltip="Qwen-Image-Edit-2511, with the Lightning LoRA for speed."),
                io.Clip.Input("clip", tooltip="The Qwen2.5-VL text encoder."),
                io.Vae.Input("vae", tooltip="The Qwen-Image VAE."),
                sockets.Keyframes.Input(
                    "keyframes", tooltip="Those not yet dressed are dressed. If all are, the garment is a new layer."
                ),
                sockets.Garment.Input("garment", tooltip="The garment to put on."),
                io.String.Input(
                    "prompt",
                    default=PROMPT,
                    multiline=True,
                    dynamic_prompts=False,
                    tooltip="The instruction. {person}, {photos}, {change} and {garment} are filled in for each pass.",
                ),
                sockets.seed_input(),
                io.Int.Input(
                    "steps", default=0, min=0, max=200, tooltip="0 means 8 with the Lightning LoRA, and 40 without."
                ),
                sockets.merged_input(),
                io.Combo.Input(
                    "category",
                    [AS_KEYFRAMES, *(category.value for category in Category)],
                    optional=True,
                    tooltip="What this garment is. Set it on each layer, such as outer for a coat over a top.",
                ),
                io.String.Input(
                    "reroll",
                    default="",
                    optional=True,
                    tooltip="Keyframes to dress again, each with its own seed, as in: 12:7, 140:3. The others stay.",
                ),
            ],
            outputs=sockets.dressed_outputs(),
            hidden=[io.Hidden.unique_id, io.Hidden.prompt, io.Hidden.dynprompt],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(
        cls,
        model: Any,
        clip: Any,
        vae: Any,
        keyframes: Keyframes,
        garment: Garment,
        prompt: str,
        seed: int,
        steps: int,
        distillation_merged: bool,
        category: str = AS_KEYFRAMES,
        reroll: str = "",
    ) -> io.NodeOutput:
        named = names_speed_lora(cls.hidden.prompt, cls.hidden.unique_id)
        own_category = None if category == AS_KEYFRAMES else Category(category)
        how = Dressing(prompt, seed, steps, distillation_merged, named, own_category, parse_seeds(reroll, "frame"))
        origin = origin_of(
            cls.hidden.dynprompt, cls.hidden.unique_id, model=model.model, clip=clip.cond_stage_model, vae=vae
        )
        warning = back_warning(keyframes.subject) if garment.back is None else None
        if warning:
            warning += " Connect one to the Garment node."
            logging.getLogger("boomvvt").warning(warning)
        models, progress = ImageModels(model, clip, vae, origin), NodeProgress(cls.hidden.unique_id)
        dressed = dress_keyframes(keyframes, garment, models, how, Store(work_folder()), progress)
        progress.show("Dressed")
        panel = panels.before_and_after(keyframes, dressed, garment.description, warning)
        return io.NodeOutput(dressed, sockets.images_of(dressed), ui=panel)
