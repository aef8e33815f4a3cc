"""boomvvt jobs: a list of which garment goes on which clip."""

import json
from argparse import Namespace
from functools import partial
from typing import Any

from ..catalogue.inputs import Inputs
from ..catalogue.job_list import list_catalogue, read_job_list
from ..catalogue.requests import Fitting
from . import catalogue
from .job import config_of, outputs_of


def run(options: Namespace) -> None:
    config = config_of(options)
    asked = options.list, config, catalogue.labelled_options(options), catalogue.suffix_of(options), outputs_of(options)
    if not options.dry_run:
        return catalogue.run(options, partial(list_catalogue, *asked), options.list.name, "row")
    inputs = Inputs()
    videos = {
        f"{request.name}{request.suffix}": [_described(fitting, inputs) for fitting in request.fittings]
        for request in read_job_list(*asked, inputs)
    }
    print(json.dumps(videos, default=str))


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
