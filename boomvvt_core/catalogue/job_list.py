"""A job list as a catalogue's requests. It is checked whole, and refused with every row's fault."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..config import DEFAULTS, TryOnConfig
from ..errors import UserError
from ..media.folders import backs_of
from ..messages import numbered
from ..outputs import Outputs
from ..pipeline.job_inputs import input_files
from ..spans import common
from .inputs import Inputs
from .jobs import Catalogue, list_jobs
from .list_rows import COLUMNS, PERSONS_OWN, REQUIRED, ListedFitting, read_row
from .photos import check_no_garments_own
from .requests import Fitting, JobRequest, recipe_of, sampling_of
from .table import read_table

MOST_SHOWN = 50  # faults
MOST_TOGETHER = 32  # rows of one video


def list_catalogue(
    path: Path, config: TryOnConfig, options: dict[str, Any], suffix: str, folders: Outputs, inputs: Inputs
) -> Catalogue:
    catalogue = list_jobs(read_job_list(path, config, options, suffix, folders, inputs), folders, inputs, DEFAULTS)
    _refuse(path, catalogue.skipped)
    return catalogue


def read_job_list(
    path: Path, config: TryOnConfig, options: dict[str, Any], suffix: str, folders: Outputs, inputs: Inputs
) -> list[JobRequest]:
    """`config` fills the empty cells, and `options` are its settings that are not at their default."""
    check_no_garments_own(config, "In a job list, a back goes in the column `back`.")
    rows = read_table(path, COLUMNS, REQUIRED)
    if not rows:
        raise UserError(f"{path.name} has no row under its header. Add one with a clip and a garment.")
    faults: dict[int, str] = {}
    read = []
    for typed in rows:
        try:
            read.append(read_row(typed, path.parent, config, options, suffix))
        except UserError as why:
            faults[typed.number] = str(why)

    videos: dict[str, list[ListedFitting]] = defaultdict(list)
    used = {file.resolve() for file in {file for row in read for file in _files_of(row.fitting)}}
    for row in _with_backs(read):
        try:
            outputs = folders.named(row.name, row.suffix)
            inputs.check_photos(row.fitting)
            inputs.check(row.fitting, outputs.files)
            for output in outputs.paths:
                if output.resolve() in used:
                    raise UserError(f"{output} is one of the list's inputs. Choose another `output`.")
            together = videos[row.name.casefold()]
            row = replace(row, span=inputs.clip(row.fitting).span)
            _check_together(row, together)
            together.append(row)
        except (UserError, OSError) as why:
            faults[row.number] = str(why)
    _refuse(path, {numbered("row", [number]): why for number, why in sorted(faults.items())})
    return [_request(rows) for rows in videos.values()]


def _refuse(path: Path, faults: dict[str, str]) -> None:
    """If there are any."""
    lines = [f"{path.name}, {rows}: {why}" for rows, why in faults.items()]
    if len(lines) > MOST_SHOWN:
        lines[MOST_SHOWN:] = [f"And {len(lines) - MOST_SHOWN} more."]
    if lines:
        raise UserError("\n".join([f"Nothing was made. Mend {path.name}, and run it again.", *lines]))


def _with_backs(rows: list[ListedFitting]) -> list[ListedFitting]:
    """Where the cell is empty, as in a folder of garments."""
    backs = backs_of(row.fitting.garment.front for row in rows)

    def with_back(fitting: Fitting) -> Fitting:
        garment = fitting.garment
        return replace(fitting, garment=replace(garment, back=garment.back or backs[garment.front]))

    return [replace(row, fitting=with_back(row.fitting)) for row in rows]


def _check_together(row: ListedFitting, earlier: list[ListedFitting]) -> None:
    """Rows that name one output are one video."""
    if len(earlier) == MOST_TOGETHER:
        raise UserError(f"At most {MOST_TOGETHER} rows go into one video. Choose another `output`.")
    for other in earlier:
        shared = f"{row.name}{row.suffix} is row {other.number}'s video too"
        if not (row.is_named and other.is_named):
            raise UserError(f"{shared}. Give each its own `output`, or both the same one to put them in one video.")
        if (row.fitting.clip, row.suffix) != (other.fitting.clip, other.suffix):
            raise UserError(f"{shared}, which has another clip or format. Choose another `output`.")
        if row.wearer == other.wearer:
            if row.fitting.config.category is other.fitting.config.category:
                raise UserError(f"{shared}, with that person and category. Change `person`, `category` or `output`.")
        elif row.fitting.config.person == other.fitting.config.person and common(row.span, other.span):
            raise UserError(f"{shared}, and dresses that person in some of these frames. Give both the same part.")
    if under := next((other for other in earlier if other.wearer == row.wearer), None):
        for column in PERSONS_OWN:
            if column in row.cells and row.cells[column] != under.cells.get(column):
                raise UserError(f"It is a layer over row {under.number}, so its `{column}` belongs in that row.")


def _request(rows: list[ListedFitting]) -> JobRequest:
    """A person's further rows are layers, each over the last."""
    people: dict[Any, list[ListedFitting]] = defaultdict(list)
    for row in rows:
        people[row.wearer].append(row)
    fittings = []
    for first, *layers in people.values():
        over = [(layer.fitting.config.category, layer.fitting.garment) for layer in layers]
        config = first.fitting.config
        fittings.append(replace(first.fitting, config=replace(config, over=(*config.over, *over))))
    recipes = [recipe_of(row.fitting.garment, row.options, row.fitting.config) for row in rows]
    own = next(iter(people.values()))
    samplings = [sampling_of(row.fitting.garment, row.options, row.fitting.config) for row in own]
    return JobRequest(
        title=numbered("row", [row.number for row in rows]),
        name=rows[0].name,
        suffix=rows[0].suffix,
        fittings=tuple(fittings),
        inputs=[file for row in rows for file in _files_of(row.fitting)],
        recipe=sum(recipes, ()),
        sampling=sum(samplings, ()),
    )


def _files_of(fitting: Fitting) -> list[Path]:
    named = fitting.clip, fitting.garment.front, fitting.garment.back
    return [*filter(None, named), *input_files(fitting.config)]
