"""A catalogue from its listing to its page, for the command line and for programs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..config import DEFAULTS, TryOnConfig
from ..errors import UserError
from ..host.processes import ProcessGroup
from ..messages import LOG
from ..outputs import Outputs, reporter_for
from ..pipeline.try_on import TryOnPipeline
from ..settings import changed_settings
from .inputs import Inputs
from .job_list import list_catalogue
from .jobs import Catalogue
from .overview import write_overview
from .requests import in_a_label
from .runner import run_catalogue


def run_whole(
    pipeline: TryOnPipeline,
    listing: Callable[[Inputs], Catalogue],
    folders: Outputs,
    look: str,
    title: str,
    group: ProcessGroup,
) -> Catalogue:
    reporter = reporter_for(folders, look, pipeline)
    inputs = Inputs()
    catalogue = group.broadcast(listing(inputs) if group.is_main else None)
    if catalogue.waiting:
        run_catalogue(pipeline, catalogue, inputs, reporter, group)
    has_results = catalogue.made or catalogue.present
    if group.is_main and has_results and (page := write_overview(catalogue, folders.video, title, folders.overwrite)):
        LOG.info("Look through the results in %s", page)
    return catalogue


def run_job_list(
    pipeline: TryOnPipeline,
    job_list: str | Path,
    folder: str | Path,
    config: TryOnConfig = DEFAULTS,
    *,
    format: str = "mp4",
    matte: str | Path | None = None,
    side_by_side: str | Path | None = None,
    layer: str | Path | None = None,
    report: str | Path | None = None,
    look: str = "dinov2",
    overwrite: bool = False,
) -> Catalogue:
    """As the `jobs` command. docs/python.md describes it."""
    if format not in ("mp4", "mov"):
        raise UserError(f"`format`: '{format}' is not one of: mp4, mov.")
    given = config.poses, config.keep, config.region, *(photo for _, photo in config.over)
    if config.dress or config.redo or config.reroll or not all(isinstance(each, Path | str | None) for each in given):
        raise UserError("A job list's config names only files, and leaves `dress`, `redo` and `reroll` to the rows.")
    extras = {"matte": matte, "side_by_side": side_by_side, "layer": layer, "report": report}
    paths = {kind: Path(extra) if extra else None for kind, extra in extras.items()}
    folders = Outputs(Path(folder), overwrite=overwrite, **paths)
    options = in_a_label(changed_settings(config) | pipeline.model_options)
    listing = partial(list_catalogue, Path(job_list), config, options, f".{format}", folders)
    return run_whole(pipeline, listing, folders, look, Path(job_list).name, ProcessGroup.join())
