"""Which weights a job takes. Imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path

from ..settings import Settings, choice, file, switch
from .wan_animate.layout import NAMED


@dataclass(frozen=True, kw_only=True)
class ModelConfig(Settings):
    image_model: Path | None = file("Another build of the image model, as .safetensors.")
    video_model: Path | None = file("Another build of the video model, as .safetensors.")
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
