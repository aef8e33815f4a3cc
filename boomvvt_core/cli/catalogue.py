"""What a folder of garments and a job list have in common."""

import json
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from typing import Any

from ..catalogue.inputs import Inputs
from ..catalogue.jobs import Catalogue
from ..catalogue.requests import in_a_label
from ..catalogue.whole_run import run_whole
from ..errors import UserError
from ..host.processes import ProcessGroup
from .arguments import build_parser
from .job import OUTPUTS, outputs_of, pipeline_of
from .terminal import Bars

NOT_IN_A_LABEL = ("command", "clip", "garment", "list", "back", *OUTPUTS, "format", "reroll", "redo")


def run(options: Namespace, listing: Callable[[Inputs], Catalogue], title: str, item: str) -> None:
    group = ProcessGroup.join()
    with closing(Bars()) as progress:
        pipeline = pipeline_of(options, progress)
        catalogue = run_whole(pipeline, listing, outputs_of(options), options.look, title, group)
        pipeline.close()
    group.leave()
    if not group.is_main:
        return
    if not catalogue.made and not catalogue.present:
        raise UserError(f"No {item} gave a result. The reasons are above.")
    print(json.dumps({"made": catalogue.made, "present": catalogue.present, "skipped": catalogue.skipped}, default=str))


def labelled_options(options: Namespace) -> dict[str, Any]:
    """Only those that are not at their default, so that one added later outdates no result."""
    usual = vars(build_parser().parse_args(["try-on", "", ""]))
    given = {name: value for name, value in vars(options).items() if name not in NOT_IN_A_LABEL}
    return in_a_label({name: value for name, value in given.items() if value != usual[name]})


def suffix_of(options: Namespace) -> str:
    return f".{options.format or 'mp4'}"
