"""What the models that are loaded from ComfyUI's files have in common."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..cache.keys import key_of
from ..host import startup
from ..host.distillation import names_speed
from ..host.lora_keys import Layers, LoraFile, convert
from ..host.model_files import ModelFile, find, path_of
from ..host.model_spec import ModelSpec, check_file, layers_in

Components = TypeVar("Components")


@dataclass(frozen=True)
class ModelSource:
    """A model's published file, or the user's own in its place."""

    spec: ModelSpec
    own: Path | None
    said_merged: bool

    @property
    def is_distilled(self) -> bool:
        """A second speed LoRA on such a model would spoil it."""
        return self.said_merged or (self.own is not None and names_speed(self.own.name))

    def speed_lora(self, steps: int) -> ModelFile | None:
        """If so few steps need one."""
        return self.spec.speed_lora_file if steps < self.spec.fewest_steps and not self.is_distilled else None

    def required_files(self, steps: int, encoders: Iterable[ModelFile]) -> list[ModelFile]:
        files = [*encoders] if self.own else [self.spec.model_file, *encoders]
        if speed_lora := self.speed_lora(steps):
            files.append(speed_lora)
        return files

    def check(self, required: list[ModelFile], loras: Iterable[LoraFile]) -> Layers | None:
        """From the headers of the files that are there, so that a wrong one is not found after an earlier stage."""
        startup.require_comfyui()
        for path in filter(None, map(find, required)):
            layers_in(path)
        checkpoint = self.own or find(self.spec.model_file)
        if checkpoint is None:
            return None
        layers = check_file(self.spec, checkpoint)
        for lora in loras:
            convert(lora, layers, self.spec.name)
        return layers

    @property
    def path(self) -> Path:
        return self.own or path_of(self.spec.model_file)

    @property
    def name(self) -> str:
        return (self.own or self.spec.model_file).name

    def load(self, steps: int, lora_strength: float = 1) -> Any:
        from ..host.loading import load_diffusion_model

        speed_lora = self.speed_lora(steps)
        return load_diffusion_model(self.path, path_of(speed_lora) if speed_lora else None, lora_strength)

    def load_encoders(self) -> tuple[Any, Any, str]:
        """The text encoder, the VAE, and a key for their files."""
        startup.start(dynamic_vram=True)
        from ..host.loading import load_text_encoder, load_vae

        text_encoder, vae = path_of(self.spec.text_encoder_file), path_of(self.spec.vae_file)
        return load_text_encoder(text_encoder, self.spec.text_encoder_type), load_vae(vae), key_of(text_encoder, vae)


class Loaded(Generic[Components]):
    """One set of loaded weights, which is replaced when a job needs another."""

    def __init__(self) -> None:
        self._held: dict[Hashable, Components] = {}

    def get(self, key: Hashable, load: Callable[[], Components]) -> Components:
        if key not in self._held:
            self.release()
            self._held[key] = load()
        return self._held[key]

    def release(self) -> None:
        if self._held:
            from ..host.loading import release_models

            self._held.clear()
            release_models()
