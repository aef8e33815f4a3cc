"""The files that one try-on writes."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from .errors import UserError
from .media.clip import open_clip
from .media.destinations import check_not_an_input, check_parent, check_video_path
from .pipeline.result import TryOnResult, check_layer_folder
from .report.report_input import ReportInput
from .report.reporter import Reporter
from .report.writers import WRITERS


@dataclass(frozen=True)
class Outputs:
    video: Path
    matte: Path | None
    side_by_side: Path | None
    layer: Path | None  # a folder
    report: Path | None

    def __post_init__(self) -> None:
        for first, second in combinations(self.paths, 2):
            if first.resolve() == second.resolve():
                raise UserError(f"Two outputs would both be {first}. Choose another name for one.")

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.video, self.matte, self.side_by_side, self.layer, self.report) if path]

    def named(self, name: str) -> "Outputs":
        """Where each of these is a folder: the outputs of that name in them."""
        matte, side_by_side = (folder and folder / f"{name}.mp4" for folder in (self.matte, self.side_by_side))
        layer = self.layer and self.layer / name
        report = self.report and self.report / f"{name}.html"
        return Outputs(self.video / f"{name}.mp4", matte, side_by_side, layer, report)

    def check(self, inputs: list[Path]) -> None:
        for output in self.paths:
            check_not_an_input(output, inputs)
        for video in filter(None, (self.video, self.matte, self.side_by_side)):
            check_video_path(video)
        if self.report:
            check_report(self.report)
        if self.layer:
            check_parent(self.layer)
            check_layer_folder(self.layer)
            others = [path for path in (*inputs, *self.paths) if path is not self.layer]
            if any(path.resolve().is_relative_to(self.layer.resolve()) for path in others):
                raise UserError(f"{self.layer} is replaced whole, and holds another file of this job. Choose another.")

    def write(self, result: TryOnResult, reporter: Reporter | None = None, comment: str = "") -> None:
        """The video comes last, so that its comment vouches for the rest. A report is made from it, afterwards."""
        if self.matte:
            result.save_matte(self.matte)
        if self.side_by_side:
            result.save_side_by_side(self.side_by_side)
        if self.layer:
            result.save_layer(self.layer)
        if self.report:
            self.report.unlink(missing_ok=True)  # or a killed job would leave the old report beside the new video
        result.save(self.video, comment)
        result.render.cache.finish()
        if reporter and self.report:
            reporter.write(ReportInput.of(result.render, open_clip(str(self.video))), self.report)


def check_report(output: Path) -> None:
    if output.suffix.lower() not in WRITERS or output.is_dir():
        raise UserError(
            f"Cannot write the report {output}. Choose a file name that ends in one of: {', '.join(WRITERS)}"
        )
    check_parent(output)
