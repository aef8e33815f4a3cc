"""A custom node pack with no nodes. It notes each run of ComfyUI's sampler, so that a test can see what was remade."""

import traceback
from pathlib import Path

import comfy.sample
import folder_paths

NODE_CLASS_MAPPINGS = {}
_sample = comfy.sample.sample


def noting(model, *given, **named):
    if any("self_check" in frame.filename for frame in traceback.extract_stack()):  # the hooks' check, once a start
        return _sample(model, *given, **named)
    with (Path(folder_paths.base_path) / "sampled.log").open("a") as log:
        print("still" if type(model.model).__name__ == "QwenImage" else "window", file=log)
    return _sample(model, *given, **named)


comfy.sample.sample = noting
