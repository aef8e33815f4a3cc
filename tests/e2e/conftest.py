"""One ComfyUI for all of these tests."""

import copy
import shutil

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.host.startup import PACK
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, VEST
from boomvvt_core.miniature.workflows import with_miniature_loaders
from support import marker_graphs
from support.browser import page_of
from support.scenes import WORN
from support.served import NAMES, SCENE, serving_tiny, shipped, submitted_by


@pytest.fixture(scope="session")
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
    for nodes in ("core_formats.py", "cropped_video.py", "poses_from_file.py", "sampler_log.py"):
        shutil.copy(PACK / "tests" / "support" / nodes, base / "custom_nodes")
    # Empty files under the published names, so that the graphs validate just as they are shipped.
    for name in NAMES:
        for node in shipped(name)["nodes"]:
            for model in node["properties"].get("models", ()):
                (base / "models" / model["directory"]).mkdir(exist_ok=True)
                (base / "models" / model["directory"] / model["name"]).touch()
    with serving_tiny(base) as running:
        yield running


@pytest.fixture(scope="module")
def page(browser, server):
    """Closed after each module, since an idle page still takes a share of the CPU."""
    with page_of(browser, server, (2560, 1000)) as opened:
        yield opened


@pytest.fixture(scope="session")
def prompts(browser, server):
    """With the miniature loaders."""
    with page_of(browser, server, (800, 600)) as page:
        made = {name: submitted_by(page, with_miniature_loaders(shipped(name))) for name in NAMES}
    return lambda name: copy.deepcopy(made[name])
