from typing import Any

import numpy as np
from comfy_api.latest import io, ui
from comfy_execution.graph_utils import ExecutionBlocker

from ..boomvvt_core.errors import UserError
from ..boomvvt_core.host.sampling import to_tensor
from ..boomvvt_core.messages import LOG
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.progress import Progress
from ..boomvvt_core.report.chart import timeline
from ..boomvvt_core.report.curves import measure
from ..boomvvt_core.report.findings import Report
from ..boomvvt_core.report.report_input import ReportInput
from ..boomvvt_core.report.worst_frames import cards, sheet
from . import films, panel_store, panels, sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .model_choices import load_look, look_choices


def _inputs() -> list[Any]:
    return [
        sockets.render_input(lazy=True),
        io.Combo.Input(
            "look",
            look_choices(),
            tooltip="Compares the garment's print and weave with the keyframes. none leaves that check out.",
        ),
        io.Video.Input(
            "video",
            optional=True,
            lazy=True,
            tooltip="The finished clip, to check it as it was encoded, or after other nodes have changed it.",
        ),
    ]


def _summary() -> Any:
    return io.String.Output("summary", tooltip="A line for each finding, with the window to redo.")


class _Checks(ChecksFirst):
    @classmethod
    def check(cls, **inputs: Any) -> None:
        load_look(inputs["look"])

    @classmethod
    def execute(cls, render: Render, look: str, video: Any = None) -> io.NodeOutput:
        """What cannot be checked is skipped. An error would end the job, perhaps before its video is saved."""
        progress = NodeProgress(cls.hidden)
        skipped = []
        try:
            checked = ReportInput.of(render, None if video is None else sockets.clip_of(video))
        except UserError as error:
            skipped.append(f"The try-on was checked in place of `video`. {error}")
            checked = ReportInput.of(render)
        try:
            return cls.present(render, Report(checked, measure(checked, load_look(look), progress)), skipped, progress)
        except Exception as error:  # Cancel is not one
            LOG.exception("The result could not be checked.")
            return cls.present(render, None, [f"The result could not be checked. {error}"], progress)

    @classmethod
    def present(cls, render: Render, report: Report | None, skipped: list[str], progress: Progress) -> io.NodeOutput:
        raise NotImplementedError


class ReportNode(_Checks):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTReport",
            display_name="Report (BooM-VVT)",
            category=sockets.MENU,
            description="Checks a finished try-on, and shows which seconds to look at and which window to redo.",
            inputs=_inputs(),
            outputs=[
                io.Image.Output("timeline", tooltip="Every check over time, with the windows."),
                io.Image.Output("worst_frames", tooltip="A card for each of the worst frames."),
                _summary(),
            ],
            hidden=sockets.HIDDEN,
            is_output_node=True,
        )

    @classmethod
    def present(cls, render: Render, report: Report | None, skipped: list[str], progress: Progress) -> io.NodeOutput:
        note = panel_store.show(cls.hidden, {"warning": " ".join(skipped)})
        if report is None:
            return io.NodeOutput(ExecutionBlocker(None), ExecutionBlocker(None), "\n".join(skipped), ui=note)
        lines = [*report.lines(), *skipped]
        overview = timeline(report)
        worst = cards(report)
        shown = ui.PreviewImage(to_tensor(sheet(overview, lines, worst)[None])).as_dict() | note
        return io.NodeOutput(to_tensor(overview[None]), to_tensor(np.array(worst)), "\n".join(lines), ui=shown)


class Review(_Checks):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTReview",
            display_name="Review (BooM-VVT)",
            category=sockets.MENU,
            description="One place for every choice: the person, the stills, and the result against its source.",
            inputs=_inputs(),
            outputs=[_summary()],
            hidden=sockets.HIDDEN,
            is_output_node=True,
        )

    @classmethod
    def present(cls, render: Render, report: Report | None, skipped: list[str], progress: Progress) -> io.NodeOutput:
        shown = panels.findings(render, report) | films.for_review(render, progress) | {"warning": " ".join(skipped)}
        lines = report.lines() if report else []
        return io.NodeOutput("\n".join([*lines, *skipped]), ui=panel_store.show(cls.hidden, shown))
