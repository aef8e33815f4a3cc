"""The shipped workflows, and those that users saved, opened in ComfyUI's page and run."""

import json
import re
import shutil
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature import workflows
from boomvvt_core.miniature.mannequin import VEST, Piece
from boomvvt_core.miniature.server import event
from support.browser import SCREENSHOTS
from support.served import (
    BOTH_SIDES,
    CROSS,
    FIRST,
    FOR_EDITOR,
    FOR_SHOPS,
    GUIDED,
    LAYERED,
    LIGHT,
    MASK_FREE,
    NAMES,
    RELEASED,
    SCENE,
    STILLS,
    TEMPLATES,
    WITH_CORE,
    inputs,
    key,
    panel_of,
    shipped,
    submitted_by,
    without_sam,
)


def assert_only_the_top_changed(server, path):
    source = open_clip(str(server.base / "input" / "your_clip.mp4"))
    result = open_clip(str(path))
    assert (result.size, len(result), result.rate) == (source.size, len(source), source.rate)
    for frame, (before, after) in enumerate(zip(source.frames(), result.frames(), strict=True)):
        change = np.abs(before.astype(int) - after).max(axis=2)
        assert change[SCENE.mask(frame, VEST)].mean() > 20
        assert change[:, :40].mean() < 3
        assert change[-60:].mean() < 3


def test_workflows_are_offered_as_templates_with_thumbnails(server):
    assert sorted(server.get("/workflow_templates")["BooM-VVT"]) == sorted(TEMPLATES)
    for name in TEMPLATES:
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
    small = prompts(name)
    real = shipped(name, "api")
    assert small.keys() == real.keys()
    for number, node in real.items():
        if node["class_type"] in workflows.SWAPPED:
            assert small[number]["class_type"] == workflows.LOADER
        else:
            assert json.dumps(small[number]).replace("miniature-", "") == json.dumps(node)


def test_first_template_is_the_guided_workflow_on_one_screen(page):
    workflow = shipped(FIRST)
    prompt = submitted_by(page, workflow)
    assert prompt == shipped(FIRST, "api")
    assert settings_in(prompt) == settings_in(shipped(GUIDED, "api"))
    assert len(workflow["nodes"]) <= 6
    assert (np.array([np.add(node["pos"], node["size"]) for node in workflow["nodes"]]) < (1340, 760)).all()
    offered, needed = (
        sorted(model["url"] for node in workflows.nodes_of(each) for model in node["properties"].get("models", ()))
        for each in (workflow, shipped(GUIDED))
    )
    assert offered == needed
    assert len(needed) == 9

    choose = """values => app.graph.nodes.find(node => node.subgraph).widgets.forEach(w => w.value = values[w.name])"""
    page.evaluate(choose, {"category": "outer", "quality": "draft", "seed": 7, "description": "a coat"})
    prompt = page.evaluate("async () => (await app.graphToPrompt()).output")
    assert [inputs(prompt, f"BoomVVT{kind}")["category"] for kind in ("GarmentRegion", "Keyframes")] == ["outer"] * 2
    samplers = [inputs(prompt, f"BoomVVT{kind}") for kind in ("KeyframeTryOn", "VideoSampler")]
    assert [(each["seed"], each["quality"]) for each in samplers] == [(7, "standard"), (7, "draft")]


def settings_in(prompt):
    def settings(node):
        return {name: value for name, value in sorted(node["inputs"].items()) if not isinstance(value, list)}

    return sorted(json.dumps([node["class_type"], settings(node)]) for node in prompt.values())


def test_blueprint_adds_the_try_on_node(server, page):
    (name,) = (
        entry["name"] for entry in server.get("/global_subgraphs").values() if "BooM-VVT" in entry["info"]["node_pack"]
    )
    page.evaluate("app.extensionManager.command.execute('Comfy.NewBlankWorkflow')")
    page.mouse.dblclick(900, 500)
    page.keyboard.type(name)
    page.get_by_role("option").filter(has_text=name).first.click()
    page.mouse.click(900, 500)
    page.wait_for_function("app.graph.nodes.length === 1")
    assert page.evaluate("app.graph.nodes[0].widgets.map(w => w.name)") == [
        "category",
        "quality",
        "seed",
        "description",
    ]


def test_save_nodes_fill_in_the_date(page):
    submitted_by(page, shipped(FOR_EDITOR))
    page.evaluate("app.graph.nodes.find(n => n.type === 'BoomVVTSaveLayer').widgets[0].value = '%date:yyyy%/layer'")
    prompt = page.evaluate("async () => (await app.graphToPrompt()).output")
    year = page.evaluate("new Date().getFullYear()")
    assert inputs(prompt, "BoomVVTSaveLayer")["filename_prefix"] == f"{year}/layer"


def test_one_category_widget_sets_every_node(page):
    submitted_by(page, shipped(GUIDED))
    assert page.evaluate("app.graph.nodes.find(node => node.title === 'Category').widgets[0].label") == "category"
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
    prompt = prompts(name) if name == GUIDED else without_sam(prompts(name))  # tracking is slow on a CPU
    inputs(prompt, "BoomVVTKeyframeTryOn")["retries"] = 0  # and so is SAM's look at each take
    assert_only_the_top_changed(server, *server.saved(server.run(prompt), key(prompt, "SaveVideo")))
    prompt["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [key(prompt, "BoomVVTVideoSampler"), 2]}}
    assert server.run(prompt)["outputs"]["shown"]["text"] == [summary]


@pytest.mark.parametrize(("name", "size", "cost"), [(FOR_SHOPS, "14B", r"\d\d"), (LIGHT, "1.3B", r"\d\.\d")])
def test_klein_and_bernini_run_and_say_what_they_cost(server, prompts, name, size, cost):
    prompt = without_sam(prompts(name))
    result = server.run(prompt)
    assert_only_the_top_changed(server, *server.saved(result, key(prompt, "SaveVideo")))
    assert panel_of(result, key(prompt, "BoomVVTKeyframeTryOn"))["note"].startswith("4 steps")
    note = panel_of(result, key(prompt, "BoomVVTVideoSampler"))["note"]
    assert re.match(rf"Bernini-R {size}, 40 steps\. About {cost} times the work of Wan-Animate", note)


def test_klein_and_bernini_take_a_real_clip(server, prompts, samples):
    prompt = without_sam(prompts(FOR_SHOPS))
    for file in ("clips/jeans_bag_short.mp4", "poses/jeans_bag_short.json", "garments/jeans_patchwork.jpg"):
        shutil.copy(samples / file, server.base / "input")
    inputs(prompt, "LoadVideo")["file"] = "jeans_bag_short.mp4"
    inputs(prompt, "LoadImage")["image"] = "jeans_patchwork.jpg"
    inputs(prompt, "BoomVVTReview")["look"] = "none"
    for kind in ("BoomVVTGarmentRegion", "BoomVVTKeyframes"):
        inputs(prompt, kind)["category"] = "lower"
    video = {"video": [key(prompt, "LoadVideo"), 0]}
    prompt[key(prompt, "BoomVVTDWPose")] = {"class_type": "PosesFromFile", "inputs": video}
    (path,) = server.saved(server.run(prompt), key(prompt, "SaveVideo"))
    source, result = (np.array(list(open_clip(str(p)).frames())) for p in (samples / "clips/jeans_bag_short.mp4", path))
    assert 0.02 < (np.abs(result.astype(int) - source).max(axis=3) > 20).mean() < 0.5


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
    assert len(list((server.base / "output" / "BooM-VVT").glob("*-master_00001_.mov"))) == 2
    assert len(list(layers[0].parent.iterdir())) == SCENE.frames
    videos = (server.saved(result, number)[0] for number, node in prompt.items() if node["class_type"] == "SaveVideo")
    assert sorted(open_clip(str(video)).size[0] for video in videos) == [384, 384, 768]

    inputs(prompt, "BoomVVTSaveLayer")["filename_prefix"] = "../outside"
    assert (
        "outside the output folder" in event(server.wait(server.submit(prompt)), "execution_error")["exception_message"]
    )
    inputs(prompt, "BoomVVTSaveLayer")["filename_prefix"] = ""
    assert panel_of(server.run(prompt), key(prompt, "BoomVVTSaveLayer"))["note"] == "Saved in output/layer_00001_"


@pytest.mark.parametrize("name", [f"0.2.0/{GUIDED}", f"0.2.0/{MASK_FREE}", f"0.3.0/{GUIDED}", f"0.4.0/{GUIDED}"])
def test_workflow_saved_with_an_earlier_release_opens_whole_and_runs(server, page, name):
    saved, then = (json.loads((RELEASED / f"{name}{part}.json").read_bytes()) for part in ("", ".api"))
    now = submitted_by(page, saved)
    assert all(node["inputs"].items() <= now[number]["inputs"].items() for number, node in then.items())
    prompt = without_sam(submitted_by(page, workflows.with_miniature_loaders(saved)))
    for number, node in prompt.items():  # as a program that knows only the old inputs would send it
        if node["class_type"] != workflows.LOADER:
            node["inputs"] = {name: node["inputs"][name] for name in then[number]["inputs"]}
    assert_only_the_top_changed(server, *server.saved(server.run(prompt), key(prompt, "SaveVideo")))


@pytest.mark.parametrize("name", sorted(set(NAMES) - {FOR_SHOPS, LIGHT}))
def test_workflow_saved_with_the_last_release_is_submitted_as_it_was_and_runs(server, page, name):
    saved = json.loads((RELEASED / "0.5.0" / f"{name}.json").read_bytes())
    then = json.loads((RELEASED / "0.5.0" / f"{name}.api.json").read_bytes())
    now = submitted_by(page, saved)
    assert all(node["inputs"].items() <= now[number]["inputs"].items() for number, node in then.items())
    prompt = without_sam(submitted_by(page, workflows.with_miniature_loaders(saved)))
    result = server.run(with_known_detections(server, prompt) if name == WITH_CORE else prompt)
    savers = [number for number, node in prompt.items() if node["class_type"] in ("SaveVideo", "SaveImage")]
    assert savers
    assert all(path.is_file() for number in savers for path in server.saved(result, number))


def test_keyframes_workflow_runs_and_a_new_garment_reruns_no_analysis(server, prompts):
    prompt = prompts(STILLS)
    (still,) = server.saved(server.run(prompt), key(prompt, "SaveImage"))
    assert Image.open(still).size == SCENE.size
    inputs(prompt, "BoomVVTGarment")["description"] = "a red coat {change}"
    cached = event(server.run(prompt), "execution_cached")["nodes"]
    assert {key(prompt, f"BoomVVT{kind}") for kind in ("DWPose", "GarmentRegion", "Keyframes")} <= set(cached)
    assert key(prompt, "BoomVVTKeyframeTryOn") not in cached


def with_known_detections(server, prompt):
    for kind, known in (("SDPoseKeypointExtractor", "KnownKeypoints"), ("SAM3_Detect", "KnownMasks")):
        given = {"image": inputs(prompt, kind)["image"], "file": str(server.base / "known.npz")}
        prompt[key(prompt, kind)] = {"class_type": known, "inputs": given}
    return prompt


def test_workflow_takes_keypoints_and_masks_in_cores_formats(server, prompts):
    prompt = with_known_detections(server, prompts(WITH_CORE))
    assert_only_the_top_changed(server, *server.saved(server.run(prompt), key(prompt, "SaveVideo")))
