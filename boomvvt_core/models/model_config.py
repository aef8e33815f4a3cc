"""Which weights a job takes. Imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..settings import Settings, changed_settings, choice, file, switch
from .presets import AUTO, IMAGE_EDITORS, VIDEO_BACKBONES
from .wan_animate.layout import NAMED


@dataclass(frozen=True, kw_only=True)
class ModelConfig(Settings):
    image_editor: str = choice(
        AUTO, [AUTO, *IMAGE_EDITORS], "What dresses the stills: Qwen-Image-Edit or FLUX.2 klein. auto is the set's own."
    )
    video_backbone: str = choice(
        AUTO,
        [AUTO, *VIDEO_BACKBONES],
        "What makes the video: Wan-Animate, or Bernini-R, which needs no mask and is much slower. "
        "auto is the set's own.",
    )
    image_model: Path | None = file("Another build of the image model, as .safetensors.")
    video_model: Path | None = file("Another build of the video model, as .safetensors.")
    low_noise_model: Path | None = file("Another build of Bernini-R 14B's low-noise expert, as .safetensors.")
    try_on_lora: Path | None = file("BooM-VVT's LoRA for the image model.")
    appearance_lora: Path | None = file("The LoRA that carries the garment from the keyframes into the video.")
    location_lora: Path | None = file("The LoRA that finds where the garment goes, with no mask.")
    layout: str = choice(
        "auto",
        ["auto", *NAMED],
        "How the video LoRAs expect their inputs. auto reads it from the file or from boomvvt calibrate, "
        "or else takes mask-free (stage-1 when there is no Location LoRA).",
    )
    image_distillation_merged: bool = switch(False, "The image model already has a speed LoRA, and may take few steps.")
    distillation_merged: bool = switch(False, "The video model already has a speed LoRA, and may take few steps.")
    allow_cpu: bool = switch(False, "Run the full-size models even with no GPU.")


def refuse_settings(config: Settings, model: str, *names: str) -> None:
    """Those that only another model takes. To pass over one would be to do another job than the user asked for."""
    for name in changed_settings(config):
        if name in names:
            raise UserError(f"`{name}` is not for {model}. Leave it out, or choose the model that it is for.")
