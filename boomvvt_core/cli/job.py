"""From parsed options to what the core takes."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from ..config import TryOnConfig
from ..models.model_config import ModelConfig
from ..models.presets import models_of
from ..outputs import Outputs
from ..pipeline.try_on import TryOnPipeline
from ..progress import Progress
from ..settings import settings_of
from .downloads import consent

OUTPUTS = ("output", "matte", "side_by_side", "layer", "report", "overwrite")


def config_of(options: Namespace, *names: str) -> TryOnConfig:
    """From those options, or else from all that the command has."""
    return TryOnConfig(**_values(options, names or settings_of(TryOnConfig)))


def outputs_of(options: Namespace) -> Outputs:
    return Outputs(
        options.output, options.matte, options.side_by_side, options.layer, options.report, options.overwrite
    )


def chosen_models(options: Namespace) -> tuple[Any, Any]:
    return models_of(options.models, **_values(options, settings_of(ModelConfig)))


def pipeline_of(options: Namespace, progress: Progress) -> TryOnPipeline:
    editor, backbone = chosen_models(options)
    return TryOnPipeline(editor, backbone, progress=progress, download=consent(options.yes))


def _values(options: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names if name in options}
