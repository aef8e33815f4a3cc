"""Whether each video LoRA can be what it was given as. Any of Wan's LoRAs loads, and the old garment then stays on."""

from pathlib import PureWindowsPath

from ...errors import UserError
from ...host.distillation import names_speed
from ...host.lora_keys import LoraFile
from .spec import WAN
from .video_loras import VideoLoras

WORDS = {"appearance": ("appearance",), "location": ("location", "localization")}  # in their files' names


def check_roles(loras: VideoLoras) -> None:
    given = {"appearance": loras.appearance, "location": loras.location}
    for role, lora in given.items():
        if lora and (other := _other_kind(lora, role)):
            raise UserError(f"`{role}` is {lora.name}, which is {other}. Choose the {role.title()} LoRA there.")
    if loras.appearance and loras.location and loras.appearance.name == loras.location.name:
        raise UserError(f"`appearance` and `location` are both {loras.location.name}. Choose each its own LoRA.")
    if loras.layout.blacked_out == "nothing" and not loras.location:
        raise UserError(
            "Without the Location LoRA the old garment would stay on. "
            "Choose it as `location`, or set `layout` to stage-1."
        )


def _other_kind(lora: LoraFile, role: str) -> str | None:
    name = PureWindowsPath(lora.name).name.lower()
    named = [each for each, words in WORDS.items() if any(word in name for word in words)]
    if role in named:
        return None
    if named:
        return f"the {named[0].title()} LoRA"
    return f"a speed LoRA such as {WAN.speed_lora}" if names_speed(name) else None
