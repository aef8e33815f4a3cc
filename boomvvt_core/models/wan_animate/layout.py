"""How the video model's inputs are filled. LoRAs only work with the layout that they were trained under."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Literal, get_args, get_type_hints

from ...errors import UserError
from ..wan_base.spec import SMALLEST_AREA

FORMAT_VERSION = 1
METADATA_KEY = "boomvvt.layout"
MOST_OVERLAP = 5


@dataclass(frozen=True)
class Layout:
    blacked_out: Literal["nothing", "clothes", "person"] = "nothing"  # in the conditioning video
    mask: Literal["generate", "known", "blacked-out"] = "generate"  # "blacked-out": generate there, known elsewhere
    reference: Literal["keyframe", "black"] = "keyframe"
    appended: Literal["none", "clean", "noised"] = "clean"  # keyframes after the video
    appended_pose: Literal["drawn", "none"] = "drawn"
    appended_time: Literal["shared", "sequential"] = "shared"
    faces: Literal["crops", "black", "skipped"] = "crops"
    guidance: Literal[1, 5] = 5  # the overlap: finished frames that head the next window
    window: int = 65
    smallest_area: int = SMALLEST_AREA

    @property
    def splits_at_turns(self) -> bool:
        """With the reference alone to go by, a window can show only one side of the garment."""
        return self.appended == "none"

    def without_faces(self) -> "Layout":
        """For a model that has no face encoders."""
        return replace(self, faces="skipped")

    def to_metadata(self) -> dict[str, str]:
        return {METADATA_KEY: json.dumps({"version": FORMAT_VERSION, **asdict(self)})}


MASK_FREE = Layout()
GUIDED = Layout(blacked_out="person", mask="blacked-out", appended="none", window=77)
GUIDED_CLOTHES = replace(GUIDED, blacked_out="clothes")
STAGE_1 = Layout(blacked_out="clothes", mask="blacked-out")

# For LoRAs that do not carry a layout, such as the authors'.
NAMED = {
    "mask-free": MASK_FREE,
    "mask-free-known": replace(MASK_FREE, mask="known"),
    "mask-free-noised": replace(MASK_FREE, appended="noised"),
    "mask-free-no-pose": replace(MASK_FREE, appended_pose="none"),
    "mask-free-no-reference": replace(MASK_FREE, reference="black"),
    "mask-free-no-faces": replace(MASK_FREE, faces="skipped"),
    "mask-free-sequential": replace(MASK_FREE, appended_time="sequential"),
    "stage-1": STAGE_1,
}


def from_metadata(metadata: dict[str, str], file_name: str) -> Layout | None:
    if METADATA_KEY not in metadata:
        return None
    try:
        fields = dict(json.loads(metadata[METADATA_KEY]))
        if fields.pop("version") > FORMAT_VERSION:
            raise UserError(f"{file_name} was made by a newer BooM-VVT. Update the pack.")
        layout = Layout(**fields)
        for name, hint in get_type_hints(Layout).items():
            value = getattr(layout, name)
            if not (isinstance(value, int) if hint is int else value in get_args(hint)):
                raise ValueError(f"{name} is {value!r}")
        if layout.window % 4 != 1 or layout.window <= MOST_OVERLAP:
            raise ValueError(f"window is {layout.window}")
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"The layout stored in {file_name} is damaged ({error}). Choose a named layout.") from None
    return layout
