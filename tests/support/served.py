"""The shipped workflows as prompts, and the scene in the shared ComfyUI's input folder."""

import json
import sys
from pathlib import Path

from boomvvt_core.host.startup import PACK
from boomvvt_core.miniature.mannequin import Scene
from boomvvt_core.miniature.server import serving

GUIDED = "Guided try-on"
MASK_FREE = "Mask-free try-on"
STILLS = "Keyframes only"
WITH_CORE = "Guided try-on with SDPose and SAM 3"
LAYERED = "Layered try-on"
CROSS = "Cross-category try-on"
BOTH_SIDES = "Front and back try-on"
FOR_EDITOR = "Try-on for an editor"
FIRST = "Try-on"
FOR_SHOPS = "Mask-free try-on for shops"
LIGHT = "Light try-on"
TEMPLATES = [FIRST, f"{FIRST}.app", GUIDED, LAYERED, FOR_EDITOR, MASK_FREE, FOR_SHOPS, LIGHT]
NAMES = [GUIDED, MASK_FREE, FOR_SHOPS, LIGHT, STILLS, WITH_CORE, LAYERED, CROSS, BOTH_SIDES, FOR_EDITOR]
RELEASED = PACK / "tests" / "released"
SCENE = Scene((384, 512), frames=4)


def serving_tiny(base):
    command = [Path(sys.executable).with_name("boomvvt"), "serve", "--models=tiny", f"--base-directory={base}"]
    return serving(command, base)


def shipped(name, folder=""):
    folder = folder or ("" if name in TEMPLATES else "more")
    return json.loads((PACK / "workflows" / folder / f"{name}.json").read_bytes())


def submitted_by(page, workflow):
    """What Run would send once the workflow is open."""
    page.evaluate("workflow => app.loadGraphData(workflow)", workflow)
    prompt = page.evaluate("async () => (await app.graphToPrompt()).output")
    for node in prompt.values():
        node["inputs"].pop("video-preview", None)  # the page's own player, there once it has loaded; no node reads it
    return prompt


def key(prompt, kind):
    (found,) = (number for number, node in prompt.items() if node["class_type"] == kind)
    return found


def inputs(prompt, kind):
    return prompt[key(prompt, kind)]["inputs"]


def without_sam(prompt):
    for node in prompt.values():
        if "sam" in node["inputs"]:
            node["inputs"]["sam"] = "none"
    return prompt


def sampler_calls(server):
    """Each run of a diffusion model since the last call: "still" or "window"."""
    log = server.base / "sampled.log"
    calls = log.read_text().split() if log.exists() else []
    log.write_text("")
    return calls


def panel_of(result, node):
    return result["outputs"][node]["boomvvt"][0]
