"""The shipped workflows and the nodes, in a real ComfyUI and in its page."""

import copy
import json
import shutil
import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image
from safetensors.torch import save_file

from boomvvt_core.host import miniature
from boomvvt_core.host.startup import PACK
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import workflows
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, VEST, Piece, Scene
from boomvvt_core.miniature.server import event, serving, until
from support import marker_graphs
from support.browser import SCREENSHOTS, page_of
from support.photos import UPRIGHT, save_oriented
from support.scenes import WORN

GUIDED, MASK_FREE, STILLS = "Guided try-on", "Mask-free try-on", "Keyframes only"
WITH_CORE = "Guided try-on with SDPose and SAM 3"
LAYERED, CROSS, BOTH_SIDES = "Layered try-on", "Cross-category try-on", "Front and back try-on"
FOR_EDITOR = "Try-on for an editor"
NAMES = [GUIDED, MASK_FREE, STILLS, WITH_CORE, LAYERED, CROSS, BOTH_SIDES, FOR_EDITOR]
NODES = {
    f"BoomVVT{name}"
    for name in (
        *("DWPose", "SelectPerson", "Garment", "GarmentRegion", "Keyframes", "KeyframeTryOn", "ReplaceKeyframe"),
        *("TryOnLoraLoader", "VideoLoraLoader", "VideoSampler", "Composite", "SideBySide", "SaveLayer"),
    )
}
RELEASED = Path(__file__).parent / "released" / "0.2.0"
SCENE = Scene((384, 512), frames=4)


def shipped(name, folder=""):
    return json.loads((PACK / "workflows" / folder / f"{name}.json").read_bytes())


@pytest.fixture(scope="module")
def server(tmp_path_factory, sam_weights):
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
    shutil.copy(Path(__file__).parent / "support" / "core_formats.py", base / "custom_nodes")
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


def assert_only_the_top_changed(server, path):
    source, result = open_clip(str(server.base / "input" / "your_clip.mp4")), open_clip(str(path))
    assert (result.size, len(result), result.rate) == (source.size, len(source), source.rate)
    for frame, (before, after) in enumerate(zip(source.frames(), result.frames(), strict=True)):
        change = np.abs(before.astype(int) - after).max(axis=2)
        assert change[SCENE.mask(frame, VEST)].mean() > 20
        assert change[:, :40].mean() < 3
        assert change[-60:].mean() < 3


def test_every_node_is_registered_with_tooltips_and_a_help_page(server):
    ours = {name: info for name, info in server.get("/object_info").items() if info["category"] == "BooM-VVT"}
    assert set(ours) == NODES | {workflows.LOADER}
    for name in NODES:
        described = ours[name]["input"].get("required", {}) | ours[name]["input"].get("optional", {})
        assert all(options["tooltip"] for _, options in described.values()), name
        assert all(ours[name]["output_tooltips"]), name
        help_page = server.fetch(f"/extensions/BooM-VVT/docs/{name}.md").decode()
        assert [field for field in described if f"`{field}`" not in help_page] == [], name


def test_workflows_are_offered_as_templates_with_thumbnails(server):
    assert sorted(server.get("/workflow_templates")["BooM-VVT"]) == sorted(NAMES)
    for name in NAMES:
        assert server.fetch(f"/api/workflow_templates/BooM-VVT/{quote(name)}.jpg").startswith(b"\xff\xd8")


@pytest.mark.parametrize("name", NAMES)
def test_workflow_opens_whole_and_validates(server, page, name):
    workflow = shipped(name)
    prompt = submitted_by(page, workflow)
    assert prompt == shipped(name, "api")
    assert (
        page.evaluate("app.graph.nodes.filter(n => n.has_errors || !LiteGraph.registered_node_types[n.type]).length")
        == 0
    )
    assert page.evaluate("app.graph.nodes.length") == len(workflow["nodes"])
    assert page.evaluate("app.graph.nodes.flatMap(n => n.inputs).filter(i => i.link).length") == len(workflow["links"])
    page.wait_for_timeout(500)
    page.screenshot(path=SCREENSHOTS / f"{name}.png")

    place = {node["id"]: node["pos"] for node in workflow["nodes"]}
    assert all(place[source] < place[target] for _, source, _, target, *_ in workflow["links"])
    job = server.submit(prompt)
    server.fetch("/interrupt", {})
    server.wait(job)


@pytest.mark.parametrize("name", NAMES)
def test_miniature_copy_differs_only_in_its_loaders(prompts, name):
    small, real = prompts(name), shipped(name, "api")
    assert small.keys() == real.keys()
    for number, node in real.items():
        if node["class_type"] in workflows.SWAPPED:
            assert small[number]["class_type"] == workflows.LOADER
        else:
            assert json.dumps(small[number]).replace("miniature-", "") == json.dumps(node)


def test_one_category_widget_sets_every_node(page):
    submitted_by(page, shipped(GUIDED))
    page.evaluate("app.graph.nodes.find(node => node.title === 'Category').widgets[0].value = 'outer'")
    prompt = page.evaluate("async () => (await app.graphToPrompt()).output")
    assert [
        node["inputs"]["category"]
        for node in prompt.values()
        if "region" in node["inputs"] or "stride" in node["inputs"]
    ] == ["outer"] * 2


@pytest.mark.parametrize(
    ("name", "summary"), [(GUIDED, "guided route, 6 steps"), (MASK_FREE, "mask-free route, 20 steps")]
)
def test_try_on_workflow_runs(server, prompts, name, summary):
    prompt = prompts(name)
    assert_only_the_top_changed(server, *server.saved(server.run(prompt), key(prompt, "SaveVideo")))
    prompt["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [key(prompt, "BoomVVTVideoSampler"), 2]}}
    assert server.run(prompt)["outputs"]["shown"]["text"] == [summary]


def panel_of(result, node):
    return result["outputs"][node]["boomvvt"][0]


def test_layered_workflow_dresses_each_layer_over_the_last(server, prompts):
    prompt = without_sam(prompts(LAYERED))
    result = server.run(prompt)
    layers = {n["inputs"]["category"]: k for k, n in prompt.items() if n["class_type"] == "BoomVVTKeyframeTryOn"}
    (inner,), (outer,) = (panel_of(result, layers[category])["cards"] for category in ("upper", "outer"))
    assert inner["before"] != inner["after"] == outer["before"] != outer["after"]
    assert len(open_clip(str(*server.saved(result, key(prompt, "SaveVideo"))))) == SCENE.frames


@pytest.mark.parametrize(
    ("name", "category", "changed"), [(CROSS, "full", Piece((0, 0, 0), 0, 2)), (BOTH_SIDES, "upper", VEST)]
)
def test_other_task_workflows_run(server, prompts, name, category, changed):
    prompt = without_sam(prompts(name))
    assert (
        inputs(prompt, "BoomVVTKeyframes")["category"] == inputs(prompt, "BoomVVTGarmentRegion")["category"] == category
    )
    assert ("back" in inputs(prompt, "BoomVVTGarment")) == (name == BOTH_SIDES)
    (path,) = server.saved(server.run(prompt), key(prompt, "SaveVideo"))
    before, after = (open_clip(str(file)).frame(1) for file in (server.base / "input" / "your_clip.mp4", path))
    assert np.abs(before.astype(int) - after).max(axis=2)[SCENE.mask(1, changed)].mean() > 20


def test_editors_workflow_saves_everything_with_composites_settings(server, prompts):
    prompt = without_sam(prompts(FOR_EDITOR))
    layers = []
    for keep in (0, 1):
        prompt["keep"] = {"class_type": "SolidMask", "inputs": {"value": keep, "width": 96, "height": 128}}
        inputs(prompt, "BoomVVTComposite")["keep"] = ["keep", 0]
        result = server.run(prompt)
        layers += server.saved(result, key(prompt, "BoomVVTSaveLayer"))
    assert [np.asarray(Image.open(layer))[..., 3].max() for layer in layers] == [255, 0]
    assert len(list(layers[0].parent.iterdir())) == SCENE.frames
    videos = (server.saved(result, number)[0] for number, node in prompt.items() if node["class_type"] == "SaveVideo")
    assert sorted(open_clip(str(video)).size[0] for video in videos) == [384, 384, 768]

    inputs(prompt, "BoomVVTSaveLayer")["filename_prefix"] = "../outside"
    assert (
        "outside the output folder" in event(server.wait(server.submit(prompt)), "execution_error")["exception_message"]
    )


@pytest.mark.parametrize("name", [GUIDED, MASK_FREE])
def test_workflow_saved_with_0_2_opens_whole_and_runs(server, page, name):
    saved, then = (json.loads((RELEASED / f"{name}{part}.json").read_bytes()) for part in ("", ".api"))
    now = submitted_by(page, saved)
    assert all(node["inputs"].items() <= now[number]["inputs"].items() for number, node in then.items())
    prompt = without_sam(submitted_by(page, workflows.with_miniature_loaders(saved)))
    for number, node in prompt.items():  # as a program that knows only the old inputs would send it
        if node["class_type"] != workflows.LOADER:
            node["inputs"] = {name: node["inputs"][name] for name in then[number]["inputs"]}
    assert_only_the_top_changed(server, *server.saved(server.run(prompt), key(prompt, "SaveVideo")))


def test_photo_from_load_image_is_upright_in_every_orientation(server, prompts):
    prompt = without_sam(prompts(STILLS))
    own = {"keyframes": [key(prompt, "BoomVVTKeyframes"), 0], "image": [key(prompt, "LoadImage"), 0], "frame": -1}
    stills, dressed = [], set()
    prompt["own"] = {"class_type": "BoomVVTReplaceKeyframe", "inputs": own}
    inputs(prompt, "SaveImage")["images"] = ["own", 1]
    prompt["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [key(prompt, "BoomVVTKeyframeTryOn"), 0]}}
    inputs(prompt, "BoomVVTGarment")["front_alpha"] = [key(prompt, "LoadImage"), 1]
    for orientation in range(1, 9):
        inputs(prompt, "LoadImage")["image"] = save_oriented(
            server.base / "input" / f"{orientation}.png", orientation
        ).name
        result = server.run(prompt)
        stills.append(np.asarray(Image.open(*server.saved(result, key(prompt, "SaveImage"))).reduce(8), int))
        dressed.add(panel_of(result, key(prompt, "BoomVVTKeyframeTryOn"))["cards"][0]["after"])
    assert np.abs(np.array(stills) - UPRIGHT).mean(axis=(1, 2, 3)).max() < 2
    assert len(dressed) == 1


def test_kept_windows_outlast_the_cache_but_not_a_change_upstream(server, prompts):
    prompt, kept = without_sam(prompts(GUIDED)), server.base / "user" / "__boomvvt" / "kept"
    sampler = inputs(prompt, "BoomVVTVideoSampler")

    def newly_kept():
        before = set(kept.glob("*"))
        assert key(prompt, "BoomVVTVideoSampler") not in event(server.run(prompt), "execution_cached")["nodes"]
        return len(set(kept.glob("*")) - before)

    server.run(prompt)
    server.fetch("/free", {"free_memory": True})
    server.run(without_sam(prompts(STILLS)))
    assert newly_kept() == 0
    shift = {"model": sampler["model"]}
    prompt["shift"], sampler["model"] = {"class_type": "ModelSamplingSD3", "inputs": shift}, ["shift", 0]
    for shift["shift"] in (3, 4):
        assert newly_kept() == 1

    # A file that is replaced under the same name. This LoRA changes nothing, so only the file can tell.
    prompt[shift["model"][0]]["inputs"]["lora_name"] = "own-lightx2v.safetensors"
    for revision in "12":
        lora = server.base / "models" / "loras" / "own-lightx2v.safetensors"
        save_file(miniature.speed_lora("video"), lora, {"revision": revision})
        server.fetch("/free", {"free_memory": True})
        server.run(without_sam(prompts(STILLS)))
        assert newly_kept() == 1


def test_a_lora_that_is_not_for_speed_does_not_cut_the_steps(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    sampler = key(prompt, "BoomVVTVideoSampler")
    prompt[prompt[sampler]["inputs"]["model"][0]]["inputs"]["lora_name"] = "miniature-localization_lora.safetensors"
    prompt["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [sampler, 2]}}
    assert server.run(prompt)["outputs"]["shown"]["text"] == ["guided route, 20 steps"]


def test_keyframes_workflow_runs_and_a_new_garment_reruns_no_analysis(server, prompts):
    prompt = prompts(STILLS)
    (still,) = server.saved(server.run(prompt), key(prompt, "SaveImage"))
    assert Image.open(still).size == SCENE.size
    inputs(prompt, "BoomVVTGarment")["description"] = "a red coat {change}"
    cached = event(server.run(prompt), "execution_cached")["nodes"]
    assert {key(prompt, f"BoomVVT{kind}") for kind in ("DWPose", "GarmentRegion", "Keyframes")} <= set(cached)
    assert key(prompt, "BoomVVTKeyframeTryOn") not in cached


def test_workflow_takes_keypoints_and_masks_in_cores_formats(server, prompts):
    prompt = prompts(WITH_CORE)
    for kind, known in (("SDPoseKeypointExtractor", "KnownKeypoints"), ("SAM3_Detect", "KnownMasks")):
        given = {"image": inputs(prompt, kind)["image"], "file": str(server.base / "known.npz")}
        prompt[key(prompt, kind)] = {"class_type": known, "inputs": given}
    assert_only_the_top_changed(server, *server.saved(server.run(prompt), key(prompt, "SaveVideo")))


def test_core_draws_our_keypoints(server, prompts):
    prompt = prompts(STILLS)
    options = dict.fromkeys(("draw_body", "draw_hands", "draw_face", "draw_feet", "draw_head"), True)
    options |= {"stick_width": 4, "face_point_size": 2, "score_threshold": 0.3}
    options["keypoints"] = [key(prompt, "BoomVVTSelectPerson"), 0]
    prompt["drawn"] = {"class_type": "SDPoseDrawKeypoints", "inputs": options}
    inputs(prompt, "SaveImage")["images"] = ["drawn", 0]
    drawn = np.asarray(Image.open(server.saved(server.run(prompt), key(prompt, "SaveImage"))[0]))
    assert all(drawn[y, x].any() for x, y in SCENE.joints(0).round().astype(int))


def test_own_still_then_composite_again_with_a_keep_mask(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    inputs(prompt, "BoomVVTKeyframes")["frames"] = "0"
    sampler = key(prompt, "BoomVVTVideoSampler")
    own = {"keyframes": [key(prompt, "BoomVVTKeyframes"), 0], "image": ["still", 0], "frame": -1}
    settings = {"render": [sampler, 1], "grow": 0.05, "feather": 0.04, "follow_changes": True, "keep_face": True}
    prompt |= {
        "still": {"class_type": "LoadImage", "inputs": {"image": "still.png"}},
        "own": {"class_type": "BoomVVTReplaceKeyframe", "inputs": own},
        "again": {"class_type": "BoomVVTComposite", "inputs": settings},
        "matte": {"class_type": "MaskPreview", "inputs": {"mask": ["again", 1]}},
    }
    prompt[sampler]["inputs"]["keyframes"] = ["own", 0]
    inputs(prompt, "SaveVideo")["video"] = ["again", 2]
    result = server.run(prompt)
    matte = open_clip(str(*server.saved(result, key(prompt, "SaveVideo")))).frame(3)
    assert (matte[SCENE.mask(3, COAT)] > 200).mean() > 0.99
    assert len(server.saved(result, "matte")) == SCENE.frames

    prompt["all"] = {"class_type": "SolidMask", "inputs": {"value": 1, "width": 96, "height": 128}}
    settings["keep"] = ["all", 0]
    result = server.run(prompt)
    assert sampler in event(result, "execution_cached")["nodes"]
    assert open_clip(str(*server.saved(result, key(prompt, "SaveVideo")))).frame(3).max() < 3


@pytest.mark.parametrize("kind", ["Video Slice", "CreateVideo"])
def test_video_from_cores_nodes(server, prompts, kind):
    prompt = without_sam(prompts(GUIDED))
    loaded = [key(prompt, "LoadVideo"), 0]
    for node in prompt.values():
        if node["inputs"].get("video") == loaded:
            node["inputs"]["video"] = ["made", 0]
    trim = {"video": loaded, "start_time": 1 / 16, "duration": 2 / 16, "strict_duration": False}
    prompt["parts"] = {"class_type": "GetVideoComponents", "inputs": {"video": loaded}}
    odd = {"image": ["parts", 0], "upscale_method": "bilinear", "width": 385, "height": 513, "crop": "disabled"}
    prompt["odd"] = {"class_type": "ImageScale", "inputs": odd}
    prompt["made"] = {
        "class_type": kind,
        "inputs": trim if kind == "Video Slice" else {"images": ["odd", 0], "fps": 8},
    }
    result = open_clip(str(*server.saved(server.run(prompt), key(prompt, "SaveVideo"))))
    assert (len(result), result.rate) == ((2, 16) if kind == "Video Slice" else (4, 8))


@pytest.mark.parametrize(
    ("kind", "change", "failing", "message"),
    [
        ("LoadVideo", {"file": "nobody.mp4"}, "BoomVVTSelectPerson", "Nobody was found"),
        ("BoomVVTKeyframes", {"frames": "99"}, "BoomVVTKeyframes", "There is no frame 99"),
        ("BoomVVTVideoSampler", {"route": "mask-free"}, "BoomVVTVideoSampler", "needs the Appearance and Location"),
        ("BoomVVTVideoSampler", {"model": ["qwen", 0]}, "BoomVVTVideoSampler", "needs Wan 2.2 Animate"),
    ],
)
def test_bad_input_stops_with_a_plain_message(server, prompts, kind, change, failing, message):
    prompt = without_sam(prompts(GUIDED))
    prompt["qwen"] = {"class_type": workflows.LOADER, "inputs": {"part": "image model"}}
    inputs(prompt, kind).update(change)
    error = event(server.wait(server.submit(prompt)), "execution_error")
    assert error["node_type"] == failing
    assert message in error["exception_message"]


def test_cancel_stops_the_sampler_and_leaves_no_scratch_files(server, prompts):
    prompt, work = without_sam(prompts(GUIDED)), server.base / "user" / "__boomvvt"
    inputs(prompt, "BoomVVTVideoSampler")["steps"] = 200
    server.run(without_sam(prompts(STILLS)))  # so that the next job folder is the sampler's
    earlier = set(work.glob("job-*"))
    job = server.submit(prompt)
    until(lambda: set(work.glob("job-*")) - earlier)
    server.fetch("/interrupt", {})
    assert event(server.wait(job), "execution_interrupted")["node_type"] == "BoomVVTVideoSampler"
    until(lambda: set(work.glob("job-*")) <= earlier, 30)
