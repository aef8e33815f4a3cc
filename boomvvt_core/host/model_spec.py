"""Telling whether a model is the one that a stage needs, before any time is spent on it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..errors import UserError
from ..messages import listed
from .lora_keys import Layers
from .model_files import ModelFile

LARGEST_AREA = "boomvvt.largest_area"  # on a reduced MODEL: the pixels of a window or a sheet that it can draw
WAN_VAE = "WanVAE", 16  # its class and its latents' channels


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    name: str
    model_class: str  # in ComfyUI's model_base.py
    telltale: str  # the layer that its model_detection.py knows it by
    timestep_layers: str  # how their names begin
    text_encoder: str
    text_encoder_type: str  # on core's Load CLIP
    vae_form: tuple[str, int]
    model_file: ModelFile
    text_encoder_file: ModelFile
    vae_file: ModelFile
    speed_lora_file: ModelFile | None = None
    speed_lora: str = ""  # its name in messages
    fewest_steps: int  # without one
    live_gib: float  # tensors beside the weights at the default size, as the benchmark counts them
    note: str = ""

    def refuse(self, found: str) -> UserError:
        return WrongModelError([self], found)

    def refuse_text_encoder(self, why: str) -> UserError:
        return UserError(
            f"The text encoder is not {self.name}'s: {why}. "
            f"Load {self.text_encoder_file.name}, with the type {self.text_encoder_type}."
        )

    def check_steps(self, steps: int, distilled: bool, why_not: str = "") -> None:
        if steps < self.fewest_steps and not distilled:
            remedy = f"Load the {self.speed_lora} LoRA, use" if self.speed_lora else "Use"
            raise UserError(
                f"{steps} steps are too few for {self.name} without a speed LoRA. {why_not}{remedy} at least "
                f"{self.fewest_steps} steps, or switch on `distillation_merged` if the model has one."
            )


class WrongModelError(UserError):
    def __init__(self, wanted: list[ModelSpec], found: str) -> None:
        super().__init__(wanted, found)
        self.found = found

    def __str__(self) -> str:
        wanted = self.args[0]
        names = " or ".join(spec.name for spec in wanted)
        notes = "".join(spec.note for spec in wanted)
        files = " or ".join(spec.model_file.name for spec in wanted)
        return f"This stage needs {names}, but was given {self.found}. {notes}Load {files}."


def class_of(model: Any) -> str:
    """Another pack's subclass, such as Nunchaku's, is the same model. One of core's own is another."""
    classes = type(model.model).__mro__
    return next((each for each in classes if each.__module__ == "comfy.model_base"), classes[0]).__name__


def check_model(spec: ModelSpec, model: Any) -> None:
    if class_of(model) != spec.model_class:
        raise spec.refuse(f"a {class_of(model)} model")


def check_reads(spec: ModelSpec, model: Any, condition: str, latents: Any) -> None:
    """ComfyUI passes over a condition that it does not know, and the model would then draw from the words alone."""
    given = {"noise": latents, "device": latents.device}
    if model.model.extra_conds(**given, **{condition: [latents]}).keys() == model.model.extra_conds(**given).keys():
        raise UserError(f"{spec.name} would not work on this ComfyUI, which ignores `{condition}`. Update the pack.")


def check_encoders(spec: ModelSpec, text_encoder: Any, vae: Any) -> None:
    encoders = [name for name, _ in text_encoder.cond_stage_model.named_children()]
    if spec.text_encoder not in encoders:
        raise spec.refuse_text_encoder(f"it is {listed(encoders)}")
    kind = type(vae.first_stage_model).__name__
    if (kind, vae.latent_channels) != spec.vae_form:
        raise UserError(
            f"The VAE is not {spec.name}'s: it is {kind}, with {vae.latent_channels} channels. "
            f"Load {spec.vae_file.name}."
        )


def layers_of(model: Any) -> Layers:
    """Sizes come from the layers, since a quantised weight is stored in another shape."""
    return {
        name: (layer.out_features, layer.in_features) if hasattr(layer, "in_features") else None
        for name, layer in model.model.diffusion_model.named_modules()
    }


def layers_in(path: Path) -> Layers:
    """Reads only the header, which also shows whether the file was cut short."""
    layers = {}
    try:
        with safe_open(path, "numpy") as file:
            for key in file.keys():  # noqa: SIM118
                weight = file.get_slice(key)
                plain = len(weight.get_shape()) == 2 and weight.get_dtype().startswith(("F", "BF"))
                name = key.removeprefix("model.").removeprefix("diffusion_model.").removesuffix(".weight")
                layers[name] = tuple(weight.get_shape()) if plain else None
    except FileNotFoundError:
        raise UserError(f"The model {path} is missing. Check the path.") from None
    except (SafetensorError, OSError):
        raise _unreadable(path) from None
    return layers


def _unreadable(path: Path) -> UserError:
    if path.suffix.lower() == ".gguf":
        return UserError(
            f"{path.name} is a GGUF file, and the command line reads only .safetensors. "
            "Use it in a workflow, with ComfyUI-GGUF's loader in place of core's."
        )
    if path.suffix.lower() not in (".safetensors", ".sft"):
        return UserError(f"{path} is not a .safetensors file, which is the only kind that the command line reads.")
    return UserError(f"{path} is not a whole .safetensors file. Delete it and download it again.")


def check_file(spec: ModelSpec, path: Path) -> Layers:
    if spec.telltale not in (layers := layers_in(path)):
        raise spec.refuse(path.name)
    return layers
