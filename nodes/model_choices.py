"""The drop-downs for DWPose, SAM and DINOv2, whose files core's missing-model dialog does not fetch."""

from pathlib import Path
from typing import Any

from ..boomvvt_core.host import model_files
from ..boomvvt_core.host.model_files import ModelFile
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


def sam_settings(choice: str) -> dict[str, Any]:
    return {"region": "pose"} if choice == NONE else {"sam": chosen_path(model_files.SAM, choice)}


def look_choices() -> list[str]:
    return [*choices(model_files.DINOV2), NONE]


def load_look(choice: str) -> Look | None:
    return None if choice == NONE else Look(chosen_path(model_files.DINOV2, choice))
