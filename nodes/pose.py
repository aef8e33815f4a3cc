from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.config import TryOnConfig
from ..boomvvt_core.host.model_files import DETECTOR, ESTIMATOR
from ..boomvvt_core.pipeline.person import find_cast
from ..boomvvt_core.pipeline.try_on import TryOnPipeline
from ..boomvvt_core.pose.keypoints import Entries, canvas_of, chosen_entries
from . import panel_store, panels, sockets
from .checks_first import ChecksFirst
from .feedback import NodeProgress
from .model_choices import choices, chosen_path
from .widgets import widget


class DWPoseNode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        fetched = "A file in models/dwpose. yzd-v/DWPose means {0.name}, downloaded on first use ({0.gigabytes} GB)."
        return io.Schema(
            node_id="BoomVVTDWPose",
            display_name="DWPose (BooM-VVT)",
            category=sockets.MENU,
            description="Finds whole-body keypoints for everyone in every frame.",
            inputs=[
                sockets.video_input(),
                io.Combo.Input("detector", choices(DETECTOR), tooltip=f"Finds people. {fetched.format(DETECTOR)}"),
                io.Combo.Input("estimator", choices(ESTIMATOR), tooltip=f"Finds joints. {fetched.format(ESTIMATOR)}"),
                widget("autotune", optional=True, advanced=True),
            ],
            outputs=[sockets.Poses.Output("poses", tooltip="Body, feet, face and hands, in pixels.")],
            hidden=sockets.HIDDEN,
        )

    @classmethod
    def execute(cls, video: Any, detector: str, estimator: str, autotune: bool = True) -> io.NodeOutput:
        config = TryOnConfig(
            detector=chosen_path(DETECTOR, detector), estimator=chosen_path(ESTIMATOR, estimator), autotune=autotune
        )
        progress = NodeProgress(cls.hidden)
        pipeline = TryOnPipeline(progress=progress)
        poses = pipeline.detect_poses(sockets.clip_of(video), config)
        return io.NodeOutput(poses, ui=panel_store.show(cls.hidden, {"note": pipeline.models.dwpose_status}))


class SelectPerson(ChecksFirst):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTSelectPerson",
            display_name="Select Person (BooM-VVT)",
            category=sockets.MENU,
            description="Follows one person through the clip. Everyone else is left as they are.",
            inputs=[
                sockets.poses_input(),
                widget("person"),
                io.Video.Input(
                    "video", optional=True, tooltip="The clip. With it, people are also told apart by their clothes."
                ),
                widget("also", optional=True),
            ],
            outputs=[
                sockets.Poses.Output("person_poses", "poses", tooltip="At most one person in each frame."),
                io.String.Output("summary", tooltip="Who was found, and who is followed."),
            ],
            hidden=sockets.HIDDEN,
            has_intermediate_output=True,
        )

    @classmethod
    def check(cls, **inputs: Any) -> TryOnConfig:
        return TryOnConfig(person=inputs["person"], also=inputs.get("also", ""))

    @classmethod
    def execute(cls, poses: Entries, person: int, video: Any = None, also: str = "") -> io.NodeOutput:
        config = cls.check(person=person, also=also)
        clip = None if video is None else sockets.clip_of(video)
        progress = NodeProgress(cls.hidden)
        cast = find_cast(poses, clip, progress)
        numbers = cast.numbers(config.person, config.also)
        points, others = cast.split(numbers)
        chosen = chosen_entries(points, others, clip.size if clip else canvas_of(poses))
        panel = panel_store.show(cls.hidden, panels.people(cast, numbers, clip))
        return io.NodeOutput(chosen, cast.describe(numbers), ui=panel)
