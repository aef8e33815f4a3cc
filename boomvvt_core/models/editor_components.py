"""What every image model's loaded networks have in common."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..host.identity import identity_of, unknown_origin
from ..host.model_spec import LARGEST_AREA
from .sheet import SHEET_AREA
from .tuned import Tunable


@dataclass(frozen=True)
class EditorComponents(Tunable):
    model: Any  # None for the encoders alone
    text_encoder: Any
    vae: Any
    origin: Any = field(default_factory=unknown_origin)

    @property
    def sheet_area(self) -> int:
        return self.model.get_attachment(LARGEST_AREA) or SHEET_AREA

    @cached_property
    def identity(self) -> str:
        return identity_of(self.origin, self.model, self.text_encoder, self.vae)
