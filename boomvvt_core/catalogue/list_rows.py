"""One row of a job list: its columns, its files and the name of its video."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

from ..config import DEFAULTS, TryOnConfig
from ..errors import UserError
from ..pipeline.job_inputs import GarmentFiles
from .requests import Fitting
from .table import Row

REQUIRED = ("clip", "garment")
PERSONS_OWN = ("also", "poses", "region", "keep", "frames", "seed", "reroll", "redo")  # a layer has none of its own
SETTINGS = ("category", "person", "description", "start", "end", *PERSONS_OWN)
COLUMNS = {name: name for name in (*REQUIRED, "back", "output", *SETTINGS)} | {
    "video": "clip",
    "garment photo": "garment",
    "front": "garment",
    "front photo": "garment",
    "back photo": "back",
}
SUFFIXES = (".mp4", ".mov")
NO_NAME = re.compile(r'[<>:"|?*\x00-\x1f]|(^|/)\.|^/|/$')  # on some system, or hidden, or outside the folder
LONGEST_NAME = 200  # bytes


@dataclass(frozen=True, eq=False)
class ListedFitting:
    number: int
    cells: dict[str, str]
    fitting: Fitting
    options: dict[str, Any]  # its settings that are not at their default, as the command line would have them
    name: str
    suffix: str
    span: range = range(0)  # its frames, once the clip has been read

    @property
    def is_named(self) -> bool:
        return "output" in self.cells

    @property
    def wearer(self) -> tuple[int, range]:
        return self.fitting.config.person, self.span


def read_row(row: Row, folder: Path, config: TryOnConfig, options: dict[str, Any], suffix: str) -> ListedFitting:
    """Paths count from the list's `folder`."""
    if row.fault:
        raise UserError(row.fault)
    cells = row.cells
    for column in REQUIRED:
        if column not in cells:
            raise UserError(f"Its `{column}` is empty. Fill it in, or delete the row.")
    files = {column: _file(cells[column], column, folder) for column in (*REQUIRED, "back") if column in cells}
    settings = {column: _setting(cells[column], column, folder) for column in SETTINGS if column in cells}
    config = replace(config, **settings)
    given = {name: value for name, value in settings.items() if getattr(config, name) != getattr(DEFAULTS, name)}
    given |= {name: getattr(config, name) for name in ("person", "seed") if name in given}
    options = {name: value for name, value in options.items() if name not in settings} | given
    fitting = Fitting(files["clip"], GarmentFiles(files["garment"], files.get("back"), config.description), config)
    name, suffix = _named(cells["output"], suffix) if "output" in cells else (_usual_name(fitting), suffix)
    return ListedFitting(row.number, cells, fitting, options, name, suffix)


def _file(cell: str, column: str, folder: Path) -> Path:
    """Windows writes backslashes, and its Copy as Path adds quotes. A Mac stores an accent apart from its letter."""
    name = cell.strip('"').replace("\\", "/")
    for spelling in (name, normalize("NFC", name), normalize("NFD", name)):
        if os.access(folder / spelling, os.R_OK):
            return folder / spelling
    raise UserError(f"Its `{column}`, {str(folder / name)!r}, cannot be found. Paths count from the list's folder.")


def _setting(cell: str, column: str, folder: Path) -> Any:
    if column in ("category", "region") and cell.isalpha():
        return cell.lower()
    if column in ("poses", "region", "keep"):
        return _file(cell, column, folder)
    if column in ("person", "seed"):
        return re.sub(r"[.,]0{1,2}$", "", cell)  # from a cell that shows decimals
    return " ".join(cell.split())


def _named(cell: str, suffix: str) -> tuple[str, str]:
    name = cell.replace("\\", "/")
    if name.lower().endswith(SUFFIXES):
        name, suffix = name[:-4], name[-4:].lower()
    if not name or NO_NAME.search(name) or len(name.encode()) > LONGEST_NAME:
        raise UserError(f"Its `output`, {cell!r}, is not a name inside the results' folder, as in: autumn/coat")
    return str(PurePosixPath(name)), suffix


def _usual_name(fitting: Fitting) -> str:
    """From this row alone, so that no other row renames its video."""
    config = fitting.config
    words = [fitting.garment.front.stem]
    if config.person:
        words.append(f"person {config.person}")
    for word, moment in (("from", config.start), ("to", config.end)):
        if moment is not None:
            words.append(f"{word} {moment}" if isinstance(moment, int) else f"{word} {moment.total_seconds():g}s")
    return f"{fitting.clip.stem}/{' '.join(words)}"
