"""The drop-downs for DWPose and SAM, whose files core's missing-model dialog does not fetch."""

from pathlib import Path

from ..boomvvt_core.host import catalogue, files
from ..boomvvt_core.host.catalogue import ModelFile
from ..boomvvt_core.host.loading import device_with_room
from ..boomvvt_core.region.sam import Sam

NO_SAM = "none"


def choices(published: ModelFile) -> list[str]:
    """The repository's name comes first, and is the default."""
    return [published.repo, *files.names_in(published.folder)]


def chosen_path(published: ModelFile, choice: str) -> Path:
    if choice == published.repo:
        return files.find(published) or files.download(published)
    return files.in_folder(published.folder, choice)


def sam_choices() -> list[str]:
    return [*choices(catalogue.SAM), NO_SAM]


def load_sam(choice: str) -> Sam | None:
    return None if choice == NO_SAM else Sam(chosen_path(catalogue.SAM, choice), device_with_room())
