"""Checking a result, and writing the report."""

from pathlib import Path

from ..host.model_files import DINOV2, path_of
from ..messages import LOG
from ..progress import Progress, silent
from .curves import measure
from .findings import Report
from .look import Look
from .report_input import ReportInput
from .writers import write_report


class Reporter:
    """`look` is dinov2, none or a file. A file is loaded at once, so that a wrong one is refused early."""

    def __init__(self, look: str, progress: Progress = silent) -> None:
        self.required_files = [DINOV2] if look == "dinov2" else []
        self.look = None if look in ("dinov2", "none") else Look(Path(look))
        self.progress = progress

    def write(self, checked: ReportInput, path: Path, label: str = "") -> Report:
        if self.required_files and self.look is None:
            self.look = Look(path_of(DINOV2))
        report = Report(checked, measure(checked, self.look, self.progress))
        write_report(report, path, label)
        LOG.info("%s", report)
        return report
