from dataclasses import replace
from typing import Any

import torch
from comfy_api.latest import io

from ..boomvvt_core.config import Category, TryOnConfig
from ..boomvvt_core.garment import Garment
from ..boomvvt_core.messages import LOG, numbered
from ..boomvvt_core.models.instruction import PROMPT
from ..boomvvt_core.pipeline.keyframes import Keyframes, back_warning
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from . import panel_store, panels, sockets
from .checks_first import ChecksFirst
from .downstream import check_redos, needs_every_still
from .families import take_editor
from .feedback import NodeProgress
from .model_choices import NONE, sam_settings
from .photos import photo_of
from .upstream import sam_behind
from .widgets import seed_widget, widget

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
                io.Image.Input("front", tooltip="A photo of the front: flat, on a hanger, or worn."),
                widget("description"),
                io.Mask.Input("front_alpha", optional=True, tooltip=transparency.format("front")),
                io.Image.Input("back", optional=True, tooltip="A photo of the back. Without one the model guesses."),
                io.Mask.Input("back_alpha", optional=True, tooltip=transparency.format("back")),
                io.Image.Input("close_ups", optional=True, tooltip="Up to four close-ups of a logo or the weave."),
            ],
            outputs=[sockets.Garment.Output("garment", tooltip="For the keyframe try-on.")],
            hidden=sockets.HIDDEN,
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


class KeyframeTryOn(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTKeyframeTryOn",
            display_name="Keyframe Try-On (BooM-VVT)",
            category=sockets.MENU,
            description="Dresses the keyframes with Qwen or klein, and checks them. Chain it to add layers.",
            inputs=[
                io.Model.Input("model", tooltip="Qwen-Image-Edit-2511, with the Lightning LoRA, or FLUX.2 klein."),
                io.Clip.Input("clip", tooltip="Its text encoder: Qwen2.5-VL, or for klein Qwen3."),
                io.Vae.Input("vae", tooltip="Its VAE: Qwen-Image's, or FLUX.2's."),
                sockets.Keyframes.Input(
                    "keyframes",
                    lazy=True,
                    tooltip="Those not yet dressed are dressed. If all are, the garment is a new layer.",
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
                widget("autotune", optional=True, advanced=True),
            ],
            outputs=sockets.dressed_outputs(),
            hidden=sockets.HIDDEN,
            has_intermediate_output=True,
        )

    @classmethod
    def check(cls, **inputs: Any) -> tuple[Any, TryOnConfig]:
        editor = take_editor(cls.hidden, inputs)
        steps = inputs.pop("steps")
        settings = {name: value for name, value in inputs.items() if name not in ("keyframes", "garment", "category")}
        config = TryOnConfig(image_steps=steps, **settings)
        editor.check(config)
        return editor, config

    @classmethod
    def execute(
        cls, keyframes: Keyframes, garment: Garment, category: str = AS_KEYFRAMES, **inputs: Any
    ) -> io.NodeOutput:
        sam = sam_settings(sam_behind(cls.hidden.dynprompt, cls.hidden.unique_id) or NONE)
        editor, config = cls.check(**inputs, **sam)
        check_redos(cls.hidden, len(keyframes.frames))
        warnings = [editor.warning] if editor.warning else []
        if garment.back is None and (no_back := back_warning(keyframes.subject)):
            warnings.append(f"{no_back} Connect one if you have it.")
        if set_aside := sorted(config.reroll.keys() - keyframes.next_to_dress):
            warnings.append(f"Set aside, since no still is drawn there: the re-roll of {numbered('frame', set_aside)}.")
            config = replace(config, reroll={f: seed for f, seed in config.reroll.items() if f not in set_aside})
        for warning in warnings:
            LOG.warning(warning)

        progress = NodeProgress(cls.hidden)
        pipeline = TryOnPipeline(editor, progress=progress)
        is_layer = not keyframes.undressed
        if not is_layer:
            keyframes = pipeline.choose_stills(keyframes, config, references_only=not needs_every_still(cls.hidden))
        dressed = keyframes
        note = "Your own stills serve every window."
        if is_layer or keyframes.undressed:
            own_category = keyframes.category if category == AS_KEYFRAMES else Category(category)
            with progress.previewing():
                dressed = pipeline.put_on(keyframes, garment, own_category, config)
            note = f"{editor.settings(config).steps} steps. {editor.distillation.reason}"
        shown = panels.stills(cls.hidden, keyframes, dressed, config.reroll)
        shown |= {"description": garment.description, "warning": " ".join(warnings), "note": note}
        return io.NodeOutput(dressed, sockets.images_of(dressed), ui=panel_store.show(cls.hidden, shown))
