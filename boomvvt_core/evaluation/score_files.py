"""An evaluation as JSON, and as a page with each result's frames beside their source and truth."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from ..media import page
from ..media.atomic import write_atomically
from ..media.photo import read_photo
from ..progress import Progress, counted
from ..spans import spread
from .cases import Case
from .comparisons import Opened
from .scores import Score, figure_of

FORMAT_VERSION = 1
JSON = "evaluation.json"
PAGE = "evaluation.html"
MOMENTS = 3
THUMBNAIL = 280


def summary_of(scores: Sequence[Score]) -> dict[str, object]:
    return {score.name: score.value for score in scores} | {"protocol": {s.name: s.protocol for s in scores}}


def write_json(scores: Sequence[Score], folder: Path) -> None:
    whole = {"version": FORMAT_VERSION, **summary_of(scores), "scores": list(map(asdict, scores))}
    write_atomically(folder / JSON, json.dumps(whole, indent=1).encode())


def write_page(scores: Sequence[Score], opened: Opened, folder: Path, progress: Progress) -> None:
    def parts() -> Iterator[str]:
        rows = [(s.name, s.figure, "higher" if s.higher_is_better else "lower", s.protocol) for s in scores]
        yield page.table(("Metric", "Value", "Better", "Protocol"), rows)
        for case in counted(opened.cases, len(opened.cases), "Writing the page", progress):
            yield from _section(case, scores, opened)

    page.write_page(folder / PAGE, "Try-on evaluation", parts())


def _section(case: Case, scores: Sequence[Score], opened: Opened) -> Iterator[str]:
    yield page.text("h2", case.id)
    rows = [
        (score.name, figure_of(score.by_case[case.id]), score.labelled_by or "", score.reasons.get(case.id, ""))
        for score in scores
        if case.id in score.by_case
    ]
    yield page.table((), rows)
    if case.garment:
        yield page.figure([read_photo(case.garment)], "garment", THUMBNAIL)
    roles = {"source": case.source, "result": case.result, "truth": case.truth}
    videos = {role: opened.videos[path] for role, path in roles.items() if path}
    frames = spread(min(map(len, videos.values())), MOMENTS)
    for frame, *pictures in zip(frames, *(video.frames(frames) for video in videos.values()), strict=True):
        yield page.figure(pictures, f"frame {frame}: {', '.join(videos)}", THUMBNAIL)
