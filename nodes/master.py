from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.disk_space import check_room
from ..boomvvt_core.media.writer import check_writable
from ..boomvvt_core.pipeline import masters, result
from ..boomvvt_core.pipeline.composite import Render
from ..boomvvt_core.pipeline.layer_stack import Layered, stacked
from ..boomvvt_core.pipeline.rehearsal import room_for_files
from . import panel_store, sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .marking import early_clip
from .saving import check_prefix, save_place

Combined = io.Custom("BOOMVVT_COMBINED")
MOST_OTHERS = 15
WRITERS = {"video": masters.write_video, "layer": masters.write_layer, "matte": masters.write_matte}


class Combine(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        template = io.Autogrow.TemplatePrefix(sockets.render_input(), prefix="other", min=0, max=MOST_OTHERS)
        return io.Schema(
            node_id="BoomVVTCombine",
            display_name="Combine Renders (BooM-VVT)",
            category=sockets.MENU,
            description="Pastes several people's try-ons into one video, or a trimmed part's into the whole clip.",
            inputs=[
                sockets.render_input(),
                io.Autogrow.Input("others", template=template, tooltip="A render for each further person or part."),
                io.Boolean.Input(
                    "whole_clip", default=True, tooltip="Also keep the frames that Trim Video left out, as they are."
                ),
            ],
            outputs=[
                io.Video.Output("video", tooltip="Everyone dressed. Where two cross, the nearer stays in front."),
                Combined.Output("combined", tooltip="For Save Master."),
            ],
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def execute(cls, render: Render, others: dict[str, Render], whole_clip: bool) -> io.NodeOutput:
        combined = stacked([render, *others.values()], whole_clip)
        progress = NodeProgress(cls.hidden)
        video = sockets.video_of(render, lambda _, path, told: result.write_video(combined, path, told), progress)
        return io.NodeOutput(video, combined)


class SaveMaster(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        about = "From the video sampler, Composite or Combine Renders."
        return io.Schema(
            node_id="BoomVVTSaveMaster",
            display_name="Save Master (BooM-VVT)",
            category=sockets.MENU,
            description="Saves ProRes with the source's own samples, colour space, timecode and sound, for an editor.",
            inputs=[
                io.MultiType.Input("render", [sockets.Render, Combined], lazy=True, tooltip=about),
                io.Combo.Input(
                    "content",
                    list(WRITERS),
                    tooltip="The finished video, the garment layer as ProRes 4444 with alpha, or the matte.",
                ),
                io.String.Input(
                    "filename_prefix", default="BooM-VVT/master", tooltip="Each run makes a numbered .mov in output/."
                ),
            ],
            hidden=sockets.HIDDEN,
            is_output_node=True,
        )

    @classmethod
    def check(cls, **inputs: Any) -> None:
        check_prefix(inputs["filename_prefix"])
        if clip := early_clip(cls.hidden):
            check_writable(clip, as_master=True)
            place, _ = save_place(inputs["filename_prefix"], "master", clip.size)
            check_room(room_for_files(clip, {inputs["content"]: place.with_name("any.mov")}))

    @classmethod
    def execute(cls, render: Layered, content: str, filename_prefix: str) -> io.NodeOutput:
        place, shown_as = save_place(filename_prefix, "master", render.clip.size)
        WRITERS[content](render, place.with_name(f"{place.name}.mov"), NodeProgress(cls.hidden))
        return io.NodeOutput(ui=panel_store.show(cls.hidden, {"note": f"Saved as output/{shown_as}.mov"}))
