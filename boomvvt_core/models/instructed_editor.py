"""An ImageEditor that is shown the keyframes and the garment as numbered pictures, and told in words what to do."""

from abc import abstractmethod
from typing import Any

import numpy as np

from ..cache.code import code_key
from ..config import TryOnConfig
from ..geometry import Array, Size
from ..host.sampler_settings import SamplerSettings
from ..progress import OnStep
from .base import EditRequest, ImageEditor
from .instruction import instruction
from .sheet import PANELS_PER_SHEET, SHEET_AREA, close_up_sheet, garment_sheet, panel_size


class InstructedEditor(ImageEditor):
    panels_per_pass = PANELS_PER_SHEET
    sheet_area = SHEET_AREA
    picture_word = "Picture"
    module: str  # whose code decides the result

    @abstractmethod
    def components(self, config: TryOnConfig) -> Any:
        """Its loaded networks, with `condition`, `edit` and `identity`."""

    @abstractmethod
    def settings(self, config: TryOnConfig) -> SamplerSettings: ...

    def panel_size(self, count: int) -> Size:
        return panel_size(count, self.sheet_area)

    def encode_prompt(self, request: EditRequest, config: TryOnConfig) -> Any:
        pictures = [np.hstack(request.panels), garment_sheet(request.garment.photos, self.sheet_area)]
        # Qwen was trained on three pictures at most. The primary keyframe was drawn from the close-ups already.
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
            picture_word=self.picture_word,
        )
        return self.components(config).tuned(config.autotune).condition(pictures, text, self.settings(config))

    def edit(self, request: EditRequest, prompt: Any, seed: int, config: TryOnConfig, on_step: OnStep) -> list[Array]:
        sheet = self.components(config).tuned(config.autotune).edit(prompt, self.settings(config), seed, on_step)
        return np.hsplit(sheet, len(request.panels))

    def cache_key(self, config: TryOnConfig) -> Any:
        code = code_key(self.module)
        return code, self.components(config).identity, self.settings(config), config.prompt.strip(), config.autotune
