"""A custom node that takes DWPose's place, whose real weights the tests do not have."""

import json
from pathlib import Path


class PosesFromFile:
    RETURN_TYPES = ("POSE_KEYPOINT",)
    FUNCTION = "read"
    CATEGORY = "tests"

    @classmethod
    def INPUT_TYPES(cls):
        return {"required": {"video": ("VIDEO",)}}

    def read(self, video):
        return (json.loads(Path(video.get_stream_source()).with_suffix(".json").read_bytes()),)


NODE_CLASS_MAPPINGS = {"PosesFromFile": PosesFromFile}
