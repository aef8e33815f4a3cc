"""The ImageEditor: from the published files, from the miniature's, or from a graph's loader nodes.

Whatever imports ComfyUI is imported once that has been started.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from ...cache.keys import key_of
from ...config import TryOnConfig
from ...host import startup
from ...host.distillation import Distillation
from ...host.lora_keys import read_lora
from ...host.model_files import ModelFile
from ...host.sampler_settings import SamplerSettings
from ...messages import warn_once
from ..family import Plugged
from ..from_files import Loaded, ModelSource
from ..instructed_editor import InstructedEditor
from ..model_config import ModelConfig
from ..tiny.parts import TINY_SHEET_AREA, file_of
from .spec import IMAGE_ENCODERS, QWEN, check_version, image_settings

if TYPE_CHECKING:
    from .components import QwenComponents


class QwenEdit(InstructedEditor):
    """Takes the options of ModelConfig."""

    module = "models.qwen_edit.editor"

    def __init__(self, **options: Any) -> None:
        self.options = ModelConfig(**options)
        self.needs_gpu = not self.options.allow_cpu
        self.source = ModelSource(QWEN, self.options.image_model, self.options.image_distillation_merged)
        self.loras = [read_lora(self.options.try_on_lora)] if self.options.try_on_lora else []
        self._loaded = Loaded["QwenComponents"]()

    @property
    def prefers_sheets(self) -> bool:
        return bool(self.loras)

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        steps = config.steps_or_draft(config.image_steps)
        return image_settings(steps, distilled=True)  # Lightning is loaded if the steps call for it

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return self.source.required_files(self.settings(config).steps, IMAGE_ENCODERS)

    def check(self, config: TryOnConfig) -> None:
        layers = self.source.check(self.required_files(config), self.loras)
        if layers and (warning := check_version(layers, [self.source.path.name])):
            warn_once(warning)

    def components(self, config: TryOnConfig) -> "QwenComponents":
        steps = self.settings(config).steps
        return self._loaded.get(self.source.speed_lora(steps), lambda: self._with_loras(self.load_base(steps)))

    def release(self) -> None:
        self._loaded.release()

    def load_base(self, steps: int) -> "QwenComponents":
        """Without the try-on LoRA."""
        encoders = self.load_encoders()
        return replace(encoders, model=self.source.load(steps), origin=key_of(self.source.path, encoders.origin))

    def load_encoders(self) -> "QwenComponents":
        encoders = self.source.load_encoders()
        from .components import QwenComponents

        return QwenComponents(None, *encoders)

    def _with_loras(self, base: "QwenComponents") -> "QwenComponents":
        from ...host.loras import apply_loras

        if not self.loras:
            return base
        return replace(base, model=apply_loras(base.model, QWEN, [(lora, 1) for lora in self.loras]))


class TinyQwenEdit(QwenEdit):
    """The miniature needs no speed LoRA, and brings its own try-on LoRA."""

    sheet_area = TINY_SHEET_AREA

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.needs_gpu = False
        self.loras = self.loras or [read_lora(file_of("try-on"))]

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def check(self, config: TryOnConfig) -> None:
        self.components(config)

    def release(self) -> None:
        """It is a few megabytes."""

    def load_base(self, steps: int) -> "QwenComponents":
        encoders = self.load_encoders()
        from .networks import tiny_image_model

        return replace(encoders, model=tiny_image_model())

    def load_encoders(self) -> "QwenComponents":
        startup.start()
        from ..tiny.vae import tiny_vae
        from .components import QwenComponents
        from .networks import tiny_image_text_encoder

        return QwenComponents(None, tiny_image_text_encoder(), tiny_vae(), "tiny")


class LoadedQwenEdit(QwenEdit):
    """On networks that the caller has loaded, and goes on owning. `file_names` are those of the model."""

    def __init__(
        self, components: "QwenComponents", distillation: Distillation, file_names: Sequence[str] = ()
    ) -> None:
        super().__init__(allow_cpu=True)
        self._components = components
        self.distillation = distillation
        self.sheet_area = components.sheet_area
        network = components.model.model.diffusion_model
        names = [name for name, _ in (*network.named_modules(), *network.named_buffers())]
        self.warning = check_version(names, list(file_names))

    @classmethod
    def of(cls, plugged: Plugged) -> Self:
        from .components import QwenComponents

        components = QwenComponents(plugged.model.model, plugged.text_encoder, plugged.vae, plugged.origin)
        return cls(components, plugged.distillation(QWEN), plugged.model.checkpoints)

    @property
    def prefers_sheets(self) -> bool:
        from ...host.loras import has_our_loras

        return has_our_loras(self._components.model)

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        return image_settings(
            config.steps_or_draft(config.image_steps), self.distillation.found, f"{self.distillation.reason} "
        )

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def check(self, config: TryOnConfig) -> None:
        self.settings(config)

    def components(self, config: TryOnConfig) -> "QwenComponents":
        return self._components
