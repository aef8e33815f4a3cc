"""What a folder of garments and a job list have in common."""

import json
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from typing import Any

from ..catalogue.inputs import Inputs
from ..catalogue.jobs import Catalogue
from ..catalogue.overview import write_overview
from ..catalogue.runner import run_catalogue
from ..errors import UserError
from ..host.processes import ProcessGroup
from .arguments import build_parser
from .job import OUTPUTS, pipeline_of, reporter_for
from .terminal import Bars, say

NOT_IN_A_LABEL = ("command", "clip", "garment", "list", "back", *OUTPUTS, "format", "reroll", "redo")
NO_EFFECT = ("look", "yes", "allow_cpu", "autotune")


def run(options: Namespace, listing: Callable[[Namespace, Inputs], Catalogue], title: str, item: str) -> None:
    group = ProcessGroup.join()
    inputs = Inputs()
    with closing(Bars()) as progress:
        pipeline = pipeline_of(options, progress)
        reporter = reporter_for(options, pipeline)
        catalogue = group.broadcast(listing(options, inputs) if group.is_main else None)
        if catalogue.waiting:
            run_catalogue(pipeline, catalogue, inputs, reporter, group)
        pipeline.close()
    group.leave()
    if not group.is_main:
        return
    if not catalogue.made and not catalogue.present:
        raise UserError(f"No {item} gave a result. The reasons are above.")
    if page := write_overview(catalogue, options.output, title, options.overwrite):
        say(f"Look through the results in {page}")
    print(json.dumps({"made": catalogue.made, "present": catalogue.present, "skipped": catalogue.skipped}, default=str))


def labelled_options(options: Namespace) -> dict[str, Any]:
    """Only those that are not at their default, so that one added later outdates no result."""
    usual = vars(build_parser().parse_args(["try-on", "", ""]))
    left_out = NOT_IN_A_LABEL + NO_EFFECT
    return {name: value for name, value in vars(options).items() if name not in left_out and value != usual[name]}


def suffix_of(options: Namespace) -> str:
    return f".{options.format or 'mp4'}"
