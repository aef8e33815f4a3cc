"""BooM-VVT: video virtual try-on. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .config import TryOnConfig
from .errors import UserError

if TYPE_CHECKING:
    from .catalogue.whole_run import run_job_list
    from .pipeline.try_on import TryOnPipeline

__all__ = ["TryOnConfig", "TryOnPipeline", "UserError", "run_job_list"]
WITH_TORCH = {"TryOnPipeline": ".pipeline.try_on", "run_job_list": ".catalogue.whole_run"}


def __getattr__(name: str) -> Any:
    """These import torch, which `--help` should not wait for."""
    if name not in WITH_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(WITH_TORCH[name], __name__), name)
