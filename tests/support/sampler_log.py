"""A custom node pack with no nodes. It notes each run of ComfyUI's sampler, so that a test can see what was remade."""

import time
import traceback
from pathlib import Path

import comfy.sample
import folder_paths

NODE_CLASS_MAPPINGS = {}
LOG = Path(folder_paths.base_path) / "sampled.log"
HOLD = LOG.with_name("hold")  # while it is there, the first run is slow and the second waits
_sample = comfy.sample.sample


def noting(model, *given, **named):
    if any("self_check" in frame.filename for frame in traceback.extract_stack()):  # the hooks' check, once a start
        return _sample(model, *given, **named)
    with LOG.open("a") as log:
        print("still" if type(model.model).__name__ in ("QwenImage", "Flux2") else "window", file=log)
    while HOLD.exists():
        time.sleep(1.5)
        if len(LOG.read_text().split()) == 1:
            break
    return _sample(model, *given, **named)


comfy.sample.sample = noting
