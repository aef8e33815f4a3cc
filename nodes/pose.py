from typing import Any

from comfy_api.latest import io

from ..boomvvt_core.host.catalogue import DETECTOR, ESTIMATOR
from ..boomvvt_core.host.files import work_folder
from ..boomvvt_core.host.loading import device_with_room
from ..boomvvt_core.kept.store import Store
from ..boomvvt_core.pipeline.people import detect_people, find_cast
from ..boomvvt_core.pose.dwpose import DWPose
from ..boomvvt_core.pose.keypoints import Entries, canvas_of, chosen_entries
from ..boomvvt_core.typed_lists import parse_numbers
from . import panels, sockets
from .feedback import NodeProgress
from .model_choices import choices, chosen_path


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
            ],
            outputs=[sockets.Poses.Output("poses", tooltip="Body, feet, face and hands, in pixels.")],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, video: Any, detector: str, estimator: str) -> io.NodeOutput:
        clip, progress = sockets.clip_of(video), NodeProgress(cls.hidden.unique_id)
        paths = chosen_path(DETECTOR, detector), chosen_path(ESTIMATOR, estimator)
        dwpose = DWPose(*paths, cuda=device_with_room().type == "cuda")
        entries = detect_people(clip, dwpose, progress, Store(work_folder()))
        progress.show(dwpose.estimator.status)
        return io.NodeOutput(entries)


class SelectPerson(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="BoomVVTSelectPerson",
            display_name="Select Person (BooM-VVT)",
            category=sockets.MENU,
            description="Follows one person through the clip. Everyone else is left as they are.",
            inputs=[
                sockets.poses_input(),
                io.Int.Input(
                    "person",
                    default=0,
                    min=0,
                    max=999,
                    tooltip="0 is the most prominent. 1, 2, 3 count from the left, then in order of appearance.",
                ),
                io.Video.Input(
                    "video", optional=True, tooltip="The clip. With it, people are also told apart by their clothes."
                ),
                io.String.Input(
                    "also", default="", optional=True, tooltip="Other numbers that are the same person, as in: 3, 5."
                ),
            ],
            outputs=[
                sockets.Poses.Output("person_poses", "poses", tooltip="At most one person in each frame."),
                io.String.Output("summary", tooltip="Who was found, and who is followed."),
            ],
            hidden=[io.Hidden.unique_id],
            has_intermediate_output=True,
        )

    @classmethod
    def execute(cls, poses: Entries, person: int, video: Any = None, also: str = "") -> io.NodeOutput:
        clip, progress = None if video is None else sockets.clip_of(video), NodeProgress(cls.hidden.unique_id)
        same, cast = parse_numbers(also, "people"), find_cast(poses, clip, progress)
        numbers, canvas = cast.numbers(person, same), clip.size if clip else canvas_of(poses)
        progress.show(f"Following person {' and '.join(map(str, numbers))}")
        panel = panels.people(cast, numbers, clip)
        return io.NodeOutput(chosen_entries(*cast.split(numbers), canvas), cast.describe(numbers), ui=panel)
