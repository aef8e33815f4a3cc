"""What a reduced model cannot do. It travels on the MODEL, so the same workflow serves large and small ones."""

from dataclasses import dataclass
from typing import Any

ATTACHMENT = "boomvvt.limits"


@dataclass(frozen=True)
class Limits:
    largest_area: int | None = None  # pixels of a window or of a sheet
    faces: bool = True  # whether it has the face encoders


MINIATURE = Limits(largest_area=96 * 128, faces=False)


def limits_of(model: Any) -> Limits:
    return model.get_attachment(ATTACHMENT) or Limits()
