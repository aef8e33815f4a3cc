"""boomvvt data: each step reads the manifests before it, and writes one of its own."""

import json
from argparse import Namespace
from contextlib import closing
from typing import Any

import torch

from ..host.processes import processes
from . import data_gathering, data_making
from .terminal import Bars, say

STEPS = {
    "clips": data_gathering.clips,
    "label": data_gathering.label,
    "group": data_gathering.group,
    "pairs": data_gathering.pairs,
    "pseudo-images": data_making.pseudo_images,
    "pseudo-videos": data_making.pseudo_videos,
    "latents": data_making.latents,
}


def run(options: Namespace) -> None:
    state = processes()
    with closing(Bars()) as progress, torch.inference_mode():
        summary: dict[str, Any] | None = STEPS[options.step](options, progress)
    state.destroy_process_group()
    if summary:
        if summary["skipped"] or summary["dropped"]:
            say(f"What was left out, and why, is in {summary['manifest'].removesuffix('.jsonl')}.omitted.jsonl.")
        print(json.dumps(summary))
