"""boomvvt jobs: a list of which garment goes on which clip."""

import json
from argparse import Namespace
from typing import Any

from ..catalogue.inputs import Inputs
from ..catalogue.job_list import read_job_list, refuse
from ..catalogue.jobs import Catalogue, list_jobs
from ..catalogue.requests import Fitting, JobRequest
from ..config import DEFAULTS
from . import catalogue
from .job import config_of, outputs_of


def run(options: Namespace) -> None:
    if not options.dry_run:
        return catalogue.run(options, _listing, options.list.name, "row")
    inputs = Inputs()
    videos = {
        f"{request.name}{request.suffix}": [_described(fitting, inputs) for fitting in request.fittings]
        for request in _requests(options, inputs)
    }
    print(json.dumps(videos, default=str))


def _requests(options: Namespace, inputs: Inputs) -> list[JobRequest]:
    given = catalogue.labelled_options(options)
    suffix = catalogue.suffix_of(options)
    return read_job_list(options.list, config_of(options), given, suffix, outputs_of(options), inputs)


def _listing(options: Namespace, inputs: Inputs) -> Catalogue:
    listed = list_jobs(_requests(options, inputs), outputs_of(options), inputs, DEFAULTS)
    refuse(options.list, listed.skipped)
    return listed


def _described(fitting: Fitting, inputs: Inputs) -> dict[str, Any]:
    config = fitting.config
    span = inputs.clip(fitting).span
    return {
        "clip": fitting.clip,
        "frames": [span[0], span[-1]],
        "person": config.person,
        "category": config.category,
        "garment": fitting.garment.front,
        "back": fitting.garment.back,
        "description": fitting.garment.description,
        "over": [category for category, _ in config.over],
    }
