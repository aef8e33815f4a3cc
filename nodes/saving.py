"""Where a save node writes, by the rules of core's."""

from pathlib import Path

import folder_paths

from ..boomvvt_core.errors import UserError
from ..boomvvt_core.geometry import Size


def check_prefix(prefix: str) -> None:
    output = Path(folder_paths.get_output_directory()).resolve()
    if not (output / prefix).resolve().is_relative_to(output):
        raise UserError(f"'{prefix}' is outside the output folder. Give a name such as BooM-VVT/layer.")


def save_place(prefix: str, unnamed: str, size: Size) -> tuple[Path, str]:
    """The next numbered name, with no suffix, and the same within the output folder."""
    if not prefix.replace("\\", "/").rpartition("/")[2].strip(". "):
        prefix = prefix.rstrip(". ") + unnamed
    parent, name, counter, subfolder, _ = folder_paths.get_save_image_path(
        prefix, folder_paths.get_output_directory(), *size
    )
    numbered = f"{name}_{counter:05}_"
    return Path(parent) / numbered, (Path(subfolder) / numbered).as_posix()
