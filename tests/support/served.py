"""A real ComfyUI with a small clip in its input folder, its page, and the shipped workflows as prompts."""

import copy
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.host.startup import PACK
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, VEST, Scene
from boomvvt_core.miniature.server import serving
from support import marker_graphs
from support.browser import page_of
from support.scenes import WORN

GUIDED, MASK_FREE, STILLS = "Guided try-on", "Mask-free try-on", "Keyframes only"
WITH_CORE = "Guided try-on with SDPose and SAM 3"
LAYERED, CROSS, BOTH_SIDES = "Layered try-on", "Cross-category try-on", "Front and back try-on"
FOR_EDITOR = "Try-on for an editor"
NAMES = [GUIDED, MASK_FREE, STILLS, WITH_CORE, LAYERED, CROSS, BOTH_SIDES, FOR_EDITOR]
SCENE = Scene((384, 512), frames=4)


def shipped(name, folder=""):
    return json.loads((PACK / "workflows" / folder / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def server(tmp_path_factory, sam_weights, look_weights):
    base = tmp_path_factory.mktemp("comfyui")
    for folder in ("input", "custom_nodes"):
        (base / folder).mkdir()
    frames = range(SCENE.frames)
    dotted = [marker_graphs.with_dots(SCENE.picture(frame, WORN), SCENE, frame) for frame in frames]
    write_frames(dotted, 16, base / "input" / "your_clip.mp4")
    write_frames([np.full_like(dotted[0], 128)] * 4, 16, base / "input" / "nobody.mp4")
    for name, piece in (("garment", COAT), ("garment_back", VEST), ("coat", LONG_SKIRT)):
        Image.fromarray(SCENE.garment_photo(piece)).save(base / "input" / f"your_{name}.png")
    Image.fromarray(SCENE.picture(0, [*WORN, COAT])).save(base / "input" / "still.png")
    marker_graphs.write_graphs(base / "models" / "dwpose")
    coco = [SCENE.joints(frame)[marker_graphs.COCO] / SCENE.size for frame in frames]
    np.savez(base / "known.npz", coco=coco, masks=[SCENE.mask(frame, VEST) for frame in frames])
    shutil.copy(Path(__file__).with_name("core_formats.py"), base / "custom_nodes")
    # Empty files under the published names, so that the graphs validate just as they are shipped.
    for name in NAMES:
        for node in shipped(name)["nodes"]:
            for model in node["properties"].get("models", ()):
                (base / "models" / model["directory"]).mkdir(exist_ok=True)
                (base / "models" / model["directory"] / model["name"]).touch()
    command = [Path(sys.executable).with_name("boomvvt"), "serve", "--models=tiny", f"--base-directory={base}"]
    with serving(command, base) as running:
        yield running


@pytest.fixture(scope="module")
def page(server):
    with page_of(server, (2560, 1000)) as opened:
        yield opened


def submitted_by(page, workflow):
    """What Run would send once the workflow is open."""
    page.evaluate("workflow => app.loadGraphData(workflow)", workflow)
    prompt = page.evaluate("async () => (await app.graphToPrompt()).output")
    for node in prompt.values():
        node["inputs"].pop("video-preview", None)  # the page's own player, there once it has loaded; no node reads it
    return prompt


@pytest.fixture(scope="module")
def prompts(server, page):
    """From the copies with miniature loaders that `serve` wrote."""
    folder = server.base / "user" / "default" / "workflows" / "BooM-VVT miniature"
    made = {name: submitted_by(page, json.loads((folder / f"{name}.json").read_bytes())) for name in NAMES}
    return lambda name: copy.deepcopy(made[name])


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


def panel_of(result, node):
    return result["outputs"][node]["boomvvt"][0]
