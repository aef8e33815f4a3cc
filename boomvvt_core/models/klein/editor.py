"""The ImageEditor: from the published files, from small random networks, or from a graph's loader nodes.

Whatever imports ComfyUI is imported once that has been started.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from ...cache.keys import key_of
from ...config import TryOnConfig
from ...host import startup
from ...host.distillation import Distillation
from ...host.model_files import ModelFile
from ...host.model_spec import check_file
from ...host.sampler_settings import SamplerSettings
from ...messages import warn_once
from ..family import Plugged
from ..from_files import Loaded, ModelSource
from ..instructed_editor import InstructedEditor
from ..model_config import ModelConfig, refuse_settings
from ..tiny.parts import TINY_SHEET_AREA
from .spec import KLEIN, KLEIN_9B, NON_COMMERCIAL, is_base, klein_settings, spec_of

if TYPE_CHECKING:
    from .components import KleinComponents


class Klein(InstructedEditor):
    """Takes the options of ModelConfig."""

    module = "models.klein.editor"
    picture_word = "image"

    def __init__(self, **options: Any) -> None:
        self.options = ModelConfig(**options)
        refuse_settings(self.options, KLEIN.name, "try_on_lora")
        self.needs_gpu = not self.options.allow_cpu
        self._loaded = Loaded["KleinComponents"]()

    @cached_property
    def source(self) -> ModelSource:
        own = self.options.image_model
        spec = spec_of(check_file(KLEIN, own)) if own else KLEIN
        return ModelSource(spec, own, self.options.image_distillation_merged)

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        return klein_settings(config.image_steps, self.source.is_distilled or not is_base([self.source.name]))

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        spec = self.source.spec
        return self.source.required_files(self.settings(config).steps, [spec.text_encoder_file, spec.vae_file])

    def check(self, config: TryOnConfig) -> None:
        self.source.check(self.required_files(config), [])
        if self.source.spec is KLEIN_9B:
            warn_once(NON_COMMERCIAL)

    def components(self, config: TryOnConfig) -> "KleinComponents":
        return self._loaded.get(None, lambda: self._load(config))

    def release(self) -> None:
        self._loaded.release()

    def _load(self, config: TryOnConfig) -> "KleinComponents":
        text_encoder, vae, origin = self.source.load_encoders()
        from .components import KleinComponents

        model = self.source.load(self.settings(config).steps)
        return KleinComponents(model, text_encoder, vae, key_of(self.source.path, origin))


class TinyKlein(Klein):
    """Its weights are random, so it draws noise."""

    sheet_area = TINY_SHEET_AREA

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.needs_gpu = False

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return []

    def check(self, config: TryOnConfig) -> None:
        self.components(config)
        warn_once(f"The tiny {KLEIN.name} has random weights, and draws noise.")

    def release(self) -> None:
        """It is a few megabytes."""

    def _load(self, config: TryOnConfig) -> "KleinComponents":
        startup.start()
        from .components import KleinComponents
        from .networks import tiny_klein, tiny_klein_text_encoder, tiny_klein_vae

        return KleinComponents(tiny_klein(), tiny_klein_text_encoder(), tiny_klein_vae(), "tiny")


class LoadedKlein(InstructedEditor):
    """On networks that the caller has loaded, and goes on owning."""

    module = Klein.module
    picture_word = Klein.picture_word

    def __init__(self, components: "KleinComponents", distillation: Distillation) -> None:
        self._components = components
        self.distillation = distillation
        self.sheet_area = components.sheet_area
        self.warning = NON_COMMERCIAL if components.spec is KLEIN_9B else None

    @classmethod
    def of(cls, plugged: Plugged) -> Self:
        from .components import KleinComponents

        components = KleinComponents(plugged.model.model, plugged.text_encoder, plugged.vae, plugged.origin)
        if is_base(plugged.model.checkpoints):
            return cls(components, plugged.distillation(KLEIN))
        return cls(components, Distillation(True, f"{KLEIN.name} is distilled, unless its file's name says base."))

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        return klein_settings(config.image_steps, self.distillation.found, f"{self.distillation.reason} ")

    def check(self, config: TryOnConfig) -> None:
        self.settings(config)

    def components(self, config: TryOnConfig) -> "KleinComponents":
        return self._components
