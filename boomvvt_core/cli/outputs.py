"""The files that one try-on writes."""

import os
from argparse import Namespace
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

from ..errors import Refusal
from ..pipeline import exports
from ..pipeline.render import Render
from ..progress import Progress
from ..report.files import WRITERS


@dataclass(frozen=True)
class Outputs:
    video: Path
    matte: Path | None
    side_by_side: Path | None
    layer: Path | None  # a folder
    report: Path | None

    @classmethod
    def of(cls, options: Namespace) -> Self:
        if options.output is None:
            raise Refusal("Name the video to write, as in: -o result.mp4")
        outputs = cls(options.output, options.matte, options.side_by_side, options.layer, options.report)
        for first, second in combinations(outputs.paths, 2):
            if first.resolve() == second.resolve():
                raise Refusal(f"Two outputs would both be {first}. Choose another name for one.")
        return outputs

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.video, self.matte, self.side_by_side, self.layer, self.report) if path]

    def named(self, name: str) -> "Outputs":
        """Where each of these is a folder: the outputs of that name in them."""
        matte, side_by_side = (folder and folder / f"{name}.mp4" for folder in (self.matte, self.side_by_side))
        layer, report = self.layer and self.layer / name, self.report and self.report / f"{name}.html"
        return Outputs(self.video / f"{name}.mp4", matte, side_by_side, layer, report)

    def check(self, inputs: list[Path]) -> None:
        for output in self.paths:
            check_not_an_input(output, inputs)
        for video in filter(None, (self.video, self.matte, self.side_by_side)):
            check_writable(video)
        if self.report:
            check_report(self.report)
        if self.layer:
            _check_parent(self.layer)
            exports.check_layer_folder(self.layer)
            others = [path for path in (*inputs, *self.paths) if path is not self.layer]
            if any(path.resolve().is_relative_to(self.layer.resolve()) for path in others):
                raise Refusal(f"{self.layer} is replaced whole, and holds another file of this job. Choose another.")

    def write(self, render: Render, progress: Progress, comment: str = "") -> None:
        """The video comes last, so that its comment vouches for the rest. A report is made from it, afterwards."""
        if self.matte:
            exports.write_matte(render, self.matte, progress)
        if self.side_by_side:
            exports.write_side_by_side(render, self.side_by_side, progress)
        if self.layer:
            exports.write_layer(render, self.layer, progress)
        if self.report:
            self.report.unlink(missing_ok=True)  # or a killed job would leave the old report beside the new video
        exports.write_video(render, self.video, progress, comment)


def check_writable(output: Path) -> None:
    if output.suffix.lower() != ".mp4" or output.is_dir():
        raise Refusal(f"Cannot write {output}: the result is an MP4 file. Choose a file name that ends in .mp4.")
    _check_parent(output)


def check_report(output: Path) -> None:
    if output.suffix.lower() not in WRITERS or output.is_dir():
        raise Refusal(f"Cannot write the report {output}. Choose a file name that ends in one of: {', '.join(WRITERS)}")
    _check_parent(output)


def check_not_an_input(output: Path, inputs: list[Path]) -> None:
    if output.exists() and any(file.exists() and output.samefile(file) for file in inputs):
        raise Refusal(f"{output} is one of the inputs, and would be overwritten. Choose another name.")


def _check_parent(output: Path) -> None:
    if not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
        raise Refusal(f"Cannot write {output}: its folder is missing or read-only. Choose another.")
