from dataclasses import dataclass

from ..geometry import Array


@dataclass(frozen=True)
class Trial:
    layout: str
    without: Array
    with_loras: Array
