"""boomvvt eval."""

import json
import os
from argparse import Namespace
from contextlib import closing
from pathlib import Path

from ..errors import UserError
from ..evaluation import score_files, weights
from ..evaluation.cases import Case, cases_in_folders, cases_in_manifest
from ..evaluation.comparisons import Opened
from ..evaluation.distribution import KINDS, Distribution
from ..evaluation.judge import Judge
from ..evaluation.paired import Lpips, Ssim
from ..evaluation.scores import Metric, Score
from ..evaluation.weights import Weights
from ..media.destinations import check_not_an_input, check_replaceable
from ..training.data.vision_language import VisionLanguageModel
from .downloads import confirm
from .terminal import Bars, say


def run(options: Namespace) -> None:
    """Whatever can be refused is refused before the first frame is scored."""
    for name in (score_files.JSON, score_files.PAGE):
        check_not_an_input(options.output / name, [options.manifest] if options.manifest else [])
        check_replaceable(options.output / name, options.overwrite)
    with closing(Bars()) as progress:
        opened = Opened(_cases(options), options.trim, progress)
        metrics = [_metric(name, opened, options) for name in options.metrics or _possible(opened, options)]
        paths = _obtain(list(dict.fromkeys(file for metric in metrics for file in metric.needs)), options)
        for metric in metrics:
            metric.load(paths)
        options.output.mkdir(parents=True, exist_ok=True)
        if not os.access(options.output, os.W_OK):
            raise UserError(f"Cannot write in {options.output}: it is read-only. Choose another -o.")
        scores: list[Score] = []
        for metric in metrics:
            for score in metric.measure(progress):
                say(f"{score.name} {score.figure}: {score.protocol}.")
                scores.append(score)
        score_files.write_json(scores, options.output)
        score_files.write_page(scores, opened, options.output, progress)
    print(json.dumps(score_files.summary_of(scores)))


def _cases(options: Namespace) -> list[Case]:
    if not options.manifest:
        return cases_in_folders(options.results, options.sources, options.garments, options.truth)
    if options.sources or options.garments or options.truth:
        raise UserError("A manifest names its own sources, garments and truth. Leave those options out.")
    return cases_in_manifest(options.manifest)


def _possible(opened: Opened, options: Namespace) -> list[str]:
    if not (opened.has("truth") or opened.has("source")):
        raise UserError("There is nothing to compare the results with. Give --truth or --sources.")
    paired = ["ssim", "lpips"] if opened.has("truth") else []
    judged = ["judge"] if options.vlm_url or options.vlm_model else []
    return [*paired, *KINDS, *judged]


def _metric(name: str, opened: Opened, options: Namespace) -> Metric:
    if name == "ssim":
        return Ssim(opened, options.size)
    if name == "lpips":
        return Lpips(opened, options.size, options.lpips_net)
    if name in KINDS:
        return Distribution(name, opened)
    if not (options.vlm_url and options.vlm_model):
        raise UserError("The judge needs a server, which is sent your frames. Name it with --vlm-url and --vlm-model.")
    model = VisionLanguageModel(options.vlm_url, options.vlm_model, options.vlm_timeout)
    return Judge(opened, model, options.output / "judged")


def _obtain(needed: list[Weights], options: Namespace) -> dict[Weights, Path]:
    if options.weights:
        return weights.in_folder(needed, options.weights)
    found = {file: weights.cached(file) for file in needed}
    if missing := [file for file, path in found.items() if path is None]:
        otherwise = "name a folder that holds them with --weights, or choose other --metrics"
        confirm(f"These weights are missing:\n{weights.listing(missing)}", otherwise, options.yes)
    return {file: path or weights.download(file) for file, path in found.items()}
