"""Telling whether a model is the one that a stage needs, before any time is spent on it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..errors import Refusal
from . import catalogue
from .catalogue import ModelFile
from .lora_keys import Layers


@dataclass(frozen=True)
class Kind:
    name: str
    model_class: str
    telltale: str  # the layer that ComfyUI's model_detection.py knows it by
    text_encoder: str
    model_file: ModelFile
    text_encoder_file: ModelFile
    vae_file: ModelFile
    note: str = ""

    def refuse(self, found: str) -> Refusal:
        return Refusal(f"This stage needs {self.name}, but was given {found}. {self.note}Load {self.model_file.name}.")


IMAGE = Kind(
    "Qwen-Image-Edit",
    "QwenImage",
    "txt_norm",
    "qwen25_7b",
    catalogue.IMAGE_MODEL,
    catalogue.IMAGE_TEXT_ENCODER,
    catalogue.IMAGE_VAE,
)
VIDEO = Kind(
    "Wan 2.2 Animate",
    "WAN22_Animate",
    "face_adapter.fuser_blocks.0.k_norm",
    "umt5xxl",
    catalogue.VIDEO_MODEL,
    catalogue.VIDEO_TEXT_ENCODER,
    catalogue.VIDEO_VAE,
    "Wan-Animate-2 will not do either: it is a different model, which redraws the background. ",
)


def check_model(kind: Kind, model: Any) -> None:
    if (found := type(model.model).__name__) != kind.model_class:
        raise kind.refuse(f"a {found} model")


def check_encoders(kind: Kind, text_encoder: Any, vae: Any) -> None:
    if not hasattr(text_encoder.cond_stage_model, kind.text_encoder):
        raise Refusal(f"The text encoder is not {kind.name}'s. Load {kind.text_encoder_file.name}.")
    if (vae.latent_channels, vae.latent_dim, type(vae.first_stage_model).__name__) != (16, 3, "WanVAE"):
        raise Refusal(f"The VAE is not {kind.name}'s. Load {kind.vae_file.name}.")


def check_clip_vision(clip_vision: Any) -> None:
    if clip_vision.config.get("hidden_size") != 1280:
        raise Refusal(f"The CLIP vision model is not {VIDEO.name}'s. Load {catalogue.CLIP_VISION.name}.")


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
        raise Refusal(f"The model {path} is missing. Check the path.") from None
    except (SafetensorError, OSError):
        raise Refusal(f"{path} is not a whole .safetensors file. Delete it and download it again.") from None
    return layers


def check_file(kind: Kind, path: Path) -> Layers:
    if kind.telltale not in (layers := layers_in(path)):
        raise kind.refuse(path.name)
    return layers
