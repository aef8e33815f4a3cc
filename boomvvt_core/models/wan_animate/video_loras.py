"""The Appearance and Location LoRAs, and the layout that they call for."""

from dataclasses import dataclass
from functools import cached_property

from ...errors import UserError
from ...host.lora_keys import LoraFile
from . import remembered_layouts
from .layout import MASK_FREE, NAMED, STAGE_1, Layout, from_metadata


@dataclass(frozen=True)
class VideoLoras:
    appearance: LoraFile | None
    location: LoraFile | None
    appearance_strength: float = 1
    location_strength: float = 1
    layout_name: str = "auto"

    @property
    def weighted(self) -> list[tuple[LoraFile, float]]:
        pairs = (self.appearance, self.appearance_strength), (self.location, self.location_strength)
        return [(lora, strength) for lora, strength in pairs if lora]

    @property
    def deciding(self) -> LoraFile:
        """The one whose layout counts: the Location LoRA is trained last."""
        if lora := self.location or self.appearance:
            return lora
        raise UserError("No video LoRA is chosen. Choose the Appearance and Location LoRAs, or bypass this loader.")

    @cached_property
    def layout(self) -> Layout:
        """Without a Location LoRA, the model needs to be shown where to change."""
        deciding = self.deciding
        if self.layout_name != "auto":
            return NAMED[self.layout_name]
        known = from_metadata(deciding.metadata, deciding.name) or remembered_layouts.recall(deciding)
        return known or (MASK_FREE if self.location else STAGE_1)
