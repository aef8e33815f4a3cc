"""The drop-downs for DWPose, SAM and DINOv2, whose files core's missing-model dialog does not fetch."""

from pathlib import Path

from ..boomvvt_core.host import catalogue, files
from ..boomvvt_core.host.catalogue import ModelFile
from ..boomvvt_core.host.loading import device_with_room
from ..boomvvt_core.region.sam import Sam
from ..boomvvt_core.report.look import Look

NONE = "none"


def choices(published: ModelFile) -> list[str]:
    """The repository's name comes first, and is the default."""
    return [published.repo, *files.names_in(published.folder)]


def chosen_path(published: ModelFile, choice: str) -> Path:
    if choice == published.repo:
        return files.find(published) or files.download(published)
    return files.in_folder(published.folder, choice)


def sam_choices() -> list[str]:
    return [*choices(catalogue.SAM), NONE]


def load_sam(choice: str) -> Sam | None:
    return None if choice == NONE else Sam(chosen_path(catalogue.SAM, choice), device_with_room())


def look_choices() -> list[str]:
    return [*choices(catalogue.DINOV2), NONE]


def load_look(choice: str) -> Look | None:
    return None if choice == NONE else Look(chosen_path(catalogue.DINOV2, choice))
