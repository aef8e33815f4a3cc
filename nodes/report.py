from typing import Any

import numpy as np
from comfy_api.latest import io, ui

from ..boomvvt_core.host.sampling import to_tensor
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.report.chart import timeline
from ..boomvvt_core.report.curves import measure
from ..boomvvt_core.report.findings import Report
from ..boomvvt_core.report.report_input import ReportInput
from ..boomvvt_core.report.worst_frames import cards, sheet
from . import sockets
from .feedback import NodeProgress
from .model_choices import load_look, look_choices


class ReportNode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTReport",
            display_name="Report (BooM-VVT)",
            category=sockets.MENU,
            description="Checks a finished try-on, and shows which seconds to look at and which window to redo.",
            inputs=[
                sockets.render_input(),
                io.Combo.Input(
                    "look",
                    look_choices(),
                    tooltip="Compares the garment's print and weave with the keyframes. none leaves that check out.",
                ),
                io.Video.Input(
                    "video",
                    optional=True,
                    tooltip="The finished clip, to check it as it was encoded, or after other nodes have changed it.",
                ),
            ],
            outputs=[
                io.Image.Output("timeline", tooltip="Every check over time, with the windows."),
                io.Image.Output("worst_frames", tooltip="A card for each of the worst frames."),
                io.String.Output("summary", tooltip="A line for each finding, with the window to redo."),
            ],
            hidden=[io.Hidden.unique_id],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, render: Render, look: str, video: Any = None) -> io.NodeOutput:
        checked = ReportInput.of(render, None if video is None else sockets.clip_of(video))
        progress = NodeProgress(cls.hidden.unique_id, names_stages=False)  # any text would take half the node
        report = Report(checked, measure(checked, load_look(look), progress))
        overview = timeline(report)
        worst = cards(report)
        shown = ui.PreviewImage(to_tensor(sheet(overview, report.lines(), worst)[None]))
        return io.NodeOutput(to_tensor(overview[None]), to_tensor(np.array(worst)), str(report), ui=shown)
