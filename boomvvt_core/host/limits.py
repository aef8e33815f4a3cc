"""What a reduced model cannot do. It travels on the MODEL, so the same workflow serves large and small ones."""

from dataclasses import dataclass, replace
from typing import Any

from ..video.layout import Layout

ATTACHMENT = "boomvvt.limits"


@dataclass(frozen=True)
class Limits:
    largest_area: int | None = None  # pixels of a window or of a sheet
    faces: bool = True  # whether it has the face encoders

    def allowing(self, layout: Layout) -> Layout:
        return layout if self.faces else replace(layout, faces="skipped")


MINIATURE_IMAGE, MINIATURE_VIDEO = Limits(96 * 128), Limits(80 * 96, faces=False)


def limits_of(model: Any) -> Limits:
    return model.get_attachment(ATTACHMENT) or Limits()
