"""The files that one try-on writes."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from .errors import UserError
from .media.destinations import check_not_an_input, check_parent, check_replaceable, is_master
from .media.layer_folder import check_layer_folder
from .messages import LOG
from .pipeline.job_inputs import counterpart_of
from .pipeline.rehearsal import BYTES, Files, check_file, is_frames
from .pipeline.result import TryOnResult
from .pipeline.try_on import TryOnPipeline
from .report.report_input import ReportInput
from .report.reporter import Reporter
from .report.writers import WRITERS


@dataclass(frozen=True)
class Outputs:
    video: Path
    matte: Path | None
    side_by_side: Path | None
    layer: Path | None  # a folder, or a .mov
    report: Path | None
    overwrite: bool = False  # also replace files that the pack did not write

    def __post_init__(self) -> None:
        for first, second in combinations(self.paths, 2):
            if first.resolve() == second.resolve():
                raise UserError(f"Two outputs would both be {first}. Choose another name for one.")

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.video, self.matte, self.side_by_side, self.layer, self.report) if path]

    @property
    def files(self) -> Files:
        """Those that are large."""
        return {kind: path for kind in BYTES if (path := getattr(self, kind))}

    def named(self, name: str, suffix: str = ".mp4") -> "Outputs":
        """Where each of these is a folder: the outputs of that name in them. A master's matte and layer are ProRes."""
        video = self.video / f"{name}{suffix}"
        matte = self.matte and self.matte / f"{name}{suffix}"
        side_by_side = self.side_by_side and self.side_by_side / f"{name}.mp4"
        layer = self.layer and self.layer / (f"{name}{suffix}" if is_master(video) else name)
        report = self.report and self.report / f"{name}.html"
        return Outputs(video, matte, side_by_side, layer, report, self.overwrite)

    def check(self, inputs: list[Path], keep_video: bool = False) -> None:
        for output in self.paths:
            check_not_an_input(output, inputs)
        for kind, path in self.files.items():
            check_file(kind, path)
            if not is_frames(kind, path) and not (keep_video and path is self.video):
                check_replaceable(path, self.overwrite)
        if self.report:
            check_report(self.report, self.overwrite)
        if self.layer and not is_master(self.layer):
            check_layer_folder(self.layer, self.overwrite)
            others = [path for path in (*inputs, *self.paths) if path is not self.layer]
            if any(path.resolve().is_relative_to(self.layer.resolve()) for path in others):
                raise UserError(f"{self.layer} is replaced whole, and holds another file of this job. Choose another.")

    def write(
        self, result: TryOnResult, reporter: Reporter | None = None, label: str = "", keep_video: bool = False
    ) -> None:
        """A report is made from the written video, and so comes last."""
        if self.matte:
            result.save_matte(self.matte, label, self.overwrite)
        if self.side_by_side:
            result.save_side_by_side(self.side_by_side, label, self.overwrite)
        if self.layer:
            result.save_layer(self.layer, label, self.overwrite)
        if self.report:
            check_replaceable(self.report, self.overwrite)
            self.report.unlink(missing_ok=True)  # or a killed job would leave the old report beside the new video
        if not keep_video:
            result.save(self.video, label, self.overwrite)
        if reporter and self.report:
            reporter.write(self._checked(result), self.report, label)
        for render in result.renders:
            render.cache.finish()

    def _checked(self, result: TryOnResult) -> ReportInput:
        """The checks know one person, and would take the others' new garments for damage."""
        if result.others:
            LOG.info("The report is of the first person alone.")
            return ReportInput.of(result.render)
        return ReportInput.of(result.render, counterpart_of(result.render.clip, self.video))


def reporter_for(outputs: Outputs, look: str, pipeline: TryOnPipeline) -> Reporter | None:
    """Its model is fetched with the pipeline's."""
    if not outputs.report:
        return None
    reporter = Reporter(look, pipeline.progress)
    pipeline.models.extra_files += reporter.required_files
    return reporter


def check_report(output: Path, overwrite: bool = False) -> None:
    if output.suffix.lower() not in WRITERS or output.is_dir():
        raise UserError(
            f"Cannot write the report {output}. Choose a file name that ends in one of: {', '.join(WRITERS)}"
        )
    check_parent(output)
    check_replaceable(output, overwrite)
