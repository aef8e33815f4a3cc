"""A report as a page, a picture or JSON."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..media import page
from ..media.atomic import atomic, write_atomically
from ..media.marks import png_tags
from .canvas import WIDTH
from .chart import timeline
from .checks import Check
from .findings import Report
from .worst_frames import cards, sheet

FORMAT_VERSION = 1
STILL = 400  # pixels


def figures_of(report: Report) -> dict[str, Any]:
    findings = [
        {
            "check": finding.check.name,
            "frames": [finding.frames.start, finding.frames[-1]],
            "seconds": [
                round(report.checked.source.seconds(f), 3) for f in (finding.frames.start, finding.frames.stop)
            ],
            "worst_frame": finding.worst,
            "value": round(finding.value, 3),
            "windows": finding.windows,
        }
        for finding in report.findings
    ]
    return {
        "version": FORMAT_VERSION,
        "checks": {check.name: _of_check(report, check) for check in report.curves},
        "findings": findings,
        "redo": report.redo,
        "unchecked": [[span.start, span[-1]] for span in report.unchecked],
    }


def _of_check(report: Report, check: Check) -> dict[str, Any]:
    curve = report.curves[check]
    peak = report.peaks.get(check)
    return {
        "unit": check.unit,
        "limit": check.limit,
        "median": peak and round(float(np.nanmedian(curve)), 3),
        "worst": peak and round(peak.value, 3),
        "frames_measured": int(np.isfinite(curve).sum()),
        "frames_over": int((curve > check.limit).sum()),
    }


def _write_json(report: Report, path: Path, label: str) -> None:
    curves = {
        check.name: [None if np.isnan(value) else value for value in curve.round(3).tolist()]
        for check, curve in report.curves.items()
    }
    write_atomically(path, json.dumps(figures_of(report) | {"curves": curves}).encode())


def _write_picture(report: Report, path: Path, label: str) -> None:
    with atomic(path) as partial:
        Image.fromarray(sheet(timeline(report), report.lines(), cards(report))).save(
            partial, "PNG", pnginfo=png_tags(label)
        )


def _stills(report: Report) -> Iterator[str]:
    keyframes = report.checked.keyframes
    if keyframes.product and keyframes.verdicts:
        yield page.text("h2", "The stills")
        yield page.figure(keyframes.product.previews, "The photo, as the image model was given it.", STILL)
        for frame, verdict in keyframes.verdicts.items():
            yield page.figure([keyframes.picture(frame)], f"Frame {frame}. {verdict}", STILL)


def _write_page(report: Report, path: Path, label: str) -> None:
    rows = [
        [check.title, *("-" if value is None else str(value) for value in _of_check(report, check).values())]
        for check in report.curves
    ]
    parts = [
        page.figure([timeline(report)], "Each check over time. The dashed line is its limit.", WIDTH, 95),
        *(page.text("p", line) for line in report.lines(most=None)),
        *_stills(report),
        page.text("h2", "The worst frames"),
        *(
            page.figure([card], f"frame {f.worst}", WIDTH, 92)
            for f, card in zip(report.worst, cards(report), strict=True)
        ),
        page.text("h2", "Figures"),
        page.table(("Check", "Unit", "Limit", "Median", "Worst", "Frames measured", "Frames over"), rows),
    ]
    page.write_page(path, f"Report on the try-on of {report.checked.source.name}", parts, label)


WRITERS: dict[str, Callable[[Report, Path, str], None]] = {
    ".html": _write_page,
    ".png": _write_picture,
    ".json": _write_json,
}


def write_report(report: Report, path: Path, label: str = "") -> None:
    WRITERS[path.suffix.lower()](report, path, label)
