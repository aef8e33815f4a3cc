"""The ImageEditor: from the published files, from the miniature's, or from a graph's loader nodes.

Whatever imports ComfyUI is imported once that has been started.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ...cache.code import code_key
from ...cache.keys import key_of
from ...config import TryOnConfig
from ...geometry import Array, Size
from ...host import startup
from ...host.distillation import Distillation
from ...host.lora_keys import read_lora
from ...host.model_files import ModelFile, path_of
from ...host.sampler_settings import SamplerSettings
from ...messages import warn_once
from ...progress import OnStep
from ..base import EditRequest, ImageEditor
from ..from_files import Loaded, ModelSource
from ..model_config import ModelConfig
from ..tiny.parts import file_of
from .prompt import instruction
from .sheet import PANELS_PER_SHEET, close_up_sheet, garment_sheet, panel_size
from .spec import IMAGE_ENCODERS, QWEN, SHEET_AREA, TINY_SHEET_AREA, check_version, image_settings

if TYPE_CHECKING:
    from .components import QwenComponents


class QwenEdit(ImageEditor):
    """Takes the options of ModelConfig."""

    panels_per_pass = PANELS_PER_SHEET
    sheet_area = SHEET_AREA

    def __init__(self, **options: Any) -> None:
        self.options = ModelConfig(**options)
        self.needs_gpu = not self.options.allow_cpu
        self.source = ModelSource(QWEN, self.options.image_model, self.options.image_distillation_merged)
        self.loras = [read_lora(self.options.try_on_lora)] if self.options.try_on_lora else []
        self._loaded = Loaded["QwenComponents"]()

    @property
    def prefers_sheets(self) -> bool:
        return bool(self.loras)

    def panel_size(self, count: int) -> Size:
        return panel_size(count, self.sheet_area)

    def encode_prompt(self, request: EditRequest, config: TryOnConfig) -> Any:
        pictures = [np.hstack(request.panels), garment_sheet(request.garment.photos, self.sheet_area)]
        # It was trained on three pictures at most. The primary keyframe has been drawn from the close-ups already.
        if request.primary is not None:
            pictures.append(request.primary)
        elif request.garment.close_ups:
            pictures.append(close_up_sheet(request.garment.close_ups, self.sheet_area))
        text = instruction(
            config.prompt,
            request.garment,
            request.category,
            len(request.panels),
            with_primary=request.primary is not None,
            in_company=request.in_company,
        )
        return self.components(config).tuned(config.autotune).condition(pictures, text, self.settings(config))

    def edit(self, request: EditRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> list[Array]:
        sheet = self.components(config).tuned(config.autotune).edit(prompt, self.settings(config), seed, on_step)
        return np.hsplit(sheet, len(request.panels))

    def settings(self, config: TryOnConfig) -> SamplerSettings:
        steps = config.steps_or_draft(config.image_steps)
        return image_settings(steps, distilled=True)  # Lightning is loaded if the steps call for it

    def cache_key(self, config: TryOnConfig) -> Any:
        code = code_key("models.qwen_edit.editor")
        return code, self.components(config).identity, self.settings(config), config.prompt.strip(), config.autotune

    def required_files(self, config: TryOnConfig) -> list[ModelFile]:
        return self.source.required_files(self.settings(config).steps, IMAGE_ENCODERS)

    def check(self, config: TryOnConfig) -> None:
        layers = self.source.check(self.required_files(config), self.loras)
        if layers and (warning := check_version(layers, [self.source.path.name])):
            warn_once(warning)

    def components(self, config: TryOnConfig) -> "QwenComponents":
        steps = self.settings(config).steps
        return self._loaded.get(self.source.takes_speed_lora(steps), lambda: self._with_loras(self.load_base(steps)))

    def release(self) -> None:
        self._loaded.release()

    def load_base(self, steps: int) -> "QwenComponents":
        """Without the try-on LoRA."""
        encoders = self.load_encoders()
        return replace(encoders, model=self.source.load(steps), origin=key_of(self.source.path, encoders.origin))

    def load_encoders(self) -> "QwenComponents":
        startup.start(dynamic_vram=True)
        from ...host.loading import load_text_encoder, load_vae
        from .components import QwenComponents

        text_encoder, vae = map(path_of, IMAGE_ENCODERS)
        origin = key_of(text_encoder, vae)
        return QwenComponents(None, load_text_encoder(text_encoder, "QWEN_IMAGE"), load_vae(vae), origin)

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
