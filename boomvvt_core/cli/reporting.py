"""Checking a result from the command line."""

from argparse import Namespace
from pathlib import Path

from ..host.catalogue import DINOV2, ModelFile
from ..progress import Progress
from ..report.curves import measure
from ..report.files import write_report
from ..report.findings import Report
from ..report.look import Look
from ..report.take import Take
from .terminal import say


def look_needs(options: Namespace) -> list[ModelFile]:
    return [DINOV2] * (options.look == "dinov2")


class Reporter:
    """Construction loads DINOv2, so that a wrong file is refused before any slow stage."""

    def __init__(self, options: Namespace, paths: dict[ModelFile, Path], progress: Progress) -> None:
        self.look = None if options.look == "none" else Look(paths.get(DINOV2) or Path(options.look))
        self.progress = progress

    def write(self, take: Take, path: Path) -> Report:
        report = Report(take, measure(take, self.look, self.progress))
        write_report(report, path)
        say(str(report))
        return report
