from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.config import Category, TryOnConfig
from ..boomvvt_core.garment import Garment
from ..boomvvt_core.host.distillation import find_distillation
from ..boomvvt_core.messages import LOG
from ..boomvvt_core.models.qwen_edit.components import QwenComponents
from ..boomvvt_core.models.qwen_edit.editor import LoadedQwenEdit
from ..boomvvt_core.models.qwen_edit.prompt import PROMPT
from ..boomvvt_core.models.qwen_edit.spec import QWEN
from ..boomvvt_core.pipeline.keyframes import Keyframes, back_warning
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import panels, sockets
from .feedback import NodeProgress
from .model_choices import NONE, sam_settings
from .photos import photo_of
from .upstream import files_behind, has_node, origin_of, sam_behind
from .widgets import seed_widget, widget

AS_KEYFRAMES = "as the keyframes"
VIDEO_LORAS = "BoomVVTVideoLoraLoader"  # the mask-free route takes a still in every window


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
                io.Image.Input("front", tooltip="A photo of the front: flat, on a hanger, or worn."),
                widget("description"),
                io.Mask.Input("front_alpha", optional=True, tooltip=transparency.format("front")),
                io.Image.Input("back", optional=True, tooltip="A photo of the back. Without one the model guesses."),
                io.Mask.Input("back_alpha", optional=True, tooltip=transparency.format("back")),
                io.Image.Input("close_ups", optional=True, tooltip="Up to four close-ups of a logo or the weave."),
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
        close_ups: torch.Tensor | None = None,
    ) -> io.NodeOutput:
        back_photo = None if back is None else photo_of(cls.hidden, "back", back, back_alpha)
        batch = [] if close_ups is None else close_ups.split(1)
        details = TryOnConfig(close_up=[photo_of(cls.hidden, "close_ups", image) for image in batch]).close_up
        front_photo = photo_of(cls.hidden, "front", front, front_alpha)
        return io.NodeOutput(Garment(front_photo, back_photo, description, tuple(details)))


class KeyframeTryOn(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTKeyframeTryOn",
            display_name="Keyframe Try-On (BooM-VVT)",
            category=sockets.MENU,
            description="Dresses the keyframes with Qwen-Image-Edit-2511, and checks them. Chain it to add layers.",
            inputs=[
                io.Model.Input("model", tooltip="Qwen-Image-Edit-2511, with the Lightning LoRA for speed."),
                io.Clip.Input("clip", tooltip="The Qwen2.5-VL text encoder."),
                io.Vae.Input("vae", tooltip="The Qwen-Image VAE."),
                sockets.Keyframes.Input(
                    "keyframes", tooltip="Those not yet dressed are dressed. If all are, the garment is a new layer."
                ),
                sockets.Garment.Input("garment", tooltip="The garment to put on."),
                widget("prompt", default=PROMPT, multiline=True, dynamic_prompts=False),
                seed_widget(),
                widget("image_steps", "steps"),
                widget("image_distillation_merged", "distillation_merged", advanced=True),
                io.Combo.Input(
                    "category",
                    [AS_KEYFRAMES, *(category.value for category in Category)],
                    optional=True,
                    tooltip="What this garment is. Set it on each layer, such as outer for a coat over a top.",
                ),
                widget("reroll", optional=True),
                widget("quality", optional=True, tooltip="draft takes 4 steps. Leave it so to keep a draft's stills."),
                widget("sheets", optional=True, advanced=True),
                widget("crop_photo", optional=True, advanced=True),
                widget("check_stills", optional=True, advanced=True),
                widget("retries", optional=True, advanced=True),
            ],
            outputs=sockets.dressed_outputs(),
            hidden=[io.Hidden.unique_id, io.Hidden.dynprompt],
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
        **settings: Any,
    ) -> io.NodeOutput:
        graph = cls.hidden.dynprompt
        sam = sam_settings(sam_behind(graph, cls.hidden.unique_id) or NONE)
        config = TryOnConfig(prompt=prompt, seed=seed, image_steps=steps, **sam, **settings)
        origin = origin_of(graph, cls.hidden.unique_id, model=model.model, clip=clip.cond_stage_model, vae=vae)
        components = QwenComponents(model, clip, vae, origin)
        files = files_behind(graph, cls.hidden.unique_id)
        distillation = find_distillation(model, QWEN, files.checkpoints, files.loras, distillation_merged)
        editor = LoadedQwenEdit(components, distillation, files.checkpoints)

        warnings = [editor.warning] if editor.warning else []
        if garment.back is None and (no_back := back_warning(keyframes.subject)):
            warnings.append(f"{no_back} Connect one to the Garment node.")
        for warning in warnings:
            LOG.warning(warning)

        progress = NodeProgress(cls.hidden.unique_id)
        own_category = keyframes.category if category == AS_KEYFRAMES else Category(category)
        pipeline = TryOnPipeline(editor, progress=progress)
        is_layer = not keyframes.undressed
        if not is_layer:
            keyframes = pipeline.choose_stills(keyframes, config, references_only=not has_node(graph, VIDEO_LORAS))
        if not (is_layer or keyframes.undressed):
            progress.show("Your own stills serve every window")
            return io.NodeOutput(keyframes, sockets.images_of(keyframes))
        dressed = pipeline.put_on(keyframes, garment, own_category, config)
        progress.show(f"Dressed, in {editor.settings(config).steps} steps")
        panel = panels.before_and_after(
            keyframes, dressed, garment.description, " ".join(warnings), distillation.reason
        )
        return io.NodeOutput(dressed, sockets.images_of(dressed), ui=panel)
