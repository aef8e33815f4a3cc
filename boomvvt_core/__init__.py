"""BooM-VVT: video virtual try-on. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .config import TryOnConfig
from .errors import UserError

if TYPE_CHECKING:
    from .pipeline.try_on import TryOnPipeline

__all__ = ["TryOnConfig", "TryOnPipeline", "UserError"]


def __getattr__(name: str) -> Any:
    """The pipeline imports torch, which `--help` should not wait for."""
    if name != "TryOnPipeline":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(".pipeline.try_on", __name__).TryOnPipeline
