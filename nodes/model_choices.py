"""The drop-downs for DWPose, SAM and DINOv2, whose files core's missing-model dialog does not fetch."""

from functools import cache
from pathlib import Path
from typing import Any

import torch

from ..boomvvt_core.cache.keys import key_of
from ..boomvvt_core.host import model_files
from ..boomvvt_core.host.model_files import ModelFile
from ..boomvvt_core.masks.sam import Sam
from ..boomvvt_core.report.look import Look

NONE = "none"


def choices(published: ModelFile) -> list[str]:
    """The repository's name comes first, and is the default."""
    return [published.repo, *model_files.names_in(published.folder)]


def chosen_path(published: ModelFile, choice: str) -> Path:
    if choice == published.repo:
        return model_files.path_of(published)
    return model_files.in_folder(published.folder, choice)


def sam_choices() -> list[str]:
    return [*choices(model_files.SAM), NONE]


def sam_settings(choice: str, with_tracker: bool = False) -> dict[str, Any]:
    """What the choice needs is fetched and checked now."""
    if choice == NONE:
        return {"region": "pose"}
    if with_tracker:
        model_files.path_of(model_files.TRACKER)
    return {"sam": sam_path(choice)}


def sam_path(choice: str) -> Path:
    path = chosen_path(model_files.SAM, choice)
    if choice != model_files.SAM.repo:
        _check_sam(path, key_of(path))
    return path


@cache
def _check_sam(path: Path, _content: str) -> None:
    Sam(path, torch.device("cpu"))


def look_choices() -> list[str]:
    return [*choices(model_files.DINOV2), NONE]


def load_look(choice: str) -> Look | None:
    return None if choice == NONE else Look(chosen_path(model_files.DINOV2, choice))
