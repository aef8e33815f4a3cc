"""What each node does in a real ComfyUI, beyond the workflows as they are shipped."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from safetensors.torch import load_file, save_file

from boomvvt_core.geometry import resize
from boomvvt_core.masks.ops import erode, resize_mask
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature import workflows
from boomvvt_core.miniature.mannequin import COAT, VEST
from boomvvt_core.miniature.server import event, until
from boomvvt_core.models.qwen_edit.spec import IMAGE_SPEED_LORA
from boomvvt_core.models.wan_animate.spec import VIDEO_SPEED_LORA
from support import marker_graphs
from support.photos import UPRIGHT, save_oriented
from support.scenes import WORN
from support.served import GUIDED, MASK_FREE, RELEASED, SCENE, STILLS, inputs, key, panel_of, sampler_calls, without_sam

NODES = {
    f"BoomVVT{name}"
    for name in (
        *("DWPose", "SelectPerson", "Garment", "GarmentRegion", "Keyframes", "KeyframeTryOn", "ReplaceKeyframe"),
        *(
            "TryOnLoraLoader",
            "VideoLoraLoader",
            "VideoSampler",
            "Composite",
            "SideBySide",
            "SaveLayer",
            "Combine",
            "SaveMaster",
            "Report",
            "Review",
            "PasteGarment",
        ),
    )
}


def test_every_node_is_registered_with_tooltips_and_a_help_page(server):
    ours = {name: info for name, info in server.get("/object_info").items() if info["category"] == "BooM-VVT"}
    assert set(ours) == NODES | {workflows.LOADER}
    for name in NODES:
        described = ours[name]["input"].get("required", {}) | ours[name]["input"].get("optional", {})
        assert all(options["tooltip"] for _, options in described.values()), name
        assert all(ours[name]["output_tooltips"]), name
        help_page = server.fetch(f"/extensions/BooM-VVT/docs/{name}.md").decode()
        assert [field for field in described if f"`{field}`" not in help_page] == [], name


def test_report_shows_a_changed_face_with_its_remedy_and_checks_a_video_that_it_is_given(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    report = key(prompt, "BoomVVTReview")
    prompt[report]["class_type"] = "BoomVVTReport"
    sampler = key(prompt, "BoomVVTVideoSampler")
    prompt["said"] = {"class_type": "PreviewAny", "inputs": {"source": [report, 2]}}
    for name, output in (("timeline", 0), ("worst", 1)):
        prompt[name] = {"class_type": "PreviewImage", "inputs": {"images": [report, output]}}

    def said():
        outputs = server.run(prompt)["outputs"]
        assert len(outputs[report]["images"]) == len(outputs["timeline"]["images"]) == 1
        assert 1 <= len(outputs["worst"]["images"]) <= 6
        return outputs["said"]["text"][0]

    assert re.search(r"Not measured: .*seam\.", said())
    prompt["grey"] = {"class_type": "LoadVideo", "inputs": {"file": "nobody.mp4"}}
    prompt[report]["inputs"] |= {"video": ["grey", 0], "look": "none"}
    assert re.search(r"frames 0-3\. Change in the face: [\d.]+, over 5\. Switch on `keep_face`\.", said())
    del prompt[report]["inputs"]["video"]
    assert prompt[report]["inputs"]["render"] == [sampler, 1]
    assert "frames 0-3. Change in the face" not in said()

    trim = {"video": [sampler, 0], "start_time": 0, "duration": 2 / 16, "strict_duration": False}
    prompt["short"] = {"class_type": "Video Slice", "inputs": trim}
    prompt[report]["inputs"]["video"] = ["short", 0]
    assert "The try-on was checked in place of `video`. The result is 2 frames" in said()


def test_photo_from_load_image_is_upright_in_every_orientation(server, prompts):
    prompt = without_sam(prompts(STILLS))
    own = {"keyframes": [key(prompt, "BoomVVTKeyframes"), 0], "image": [key(prompt, "LoadImage"), 0], "frame": -1}
    stills = []
    dressed = set()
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


def test_cached_windows_outlast_comfyuis_cache_but_not_a_change_upstream(server, prompts, tmp_path):
    workflows.write_stand_ins(tmp_path)
    prompt = without_sam(prompts(GUIDED))
    sampler = inputs(prompt, "BoomVVTVideoSampler")

    def newly_cached():
        sampler_calls(server)
        assert key(prompt, "BoomVVTVideoSampler") not in event(server.run(prompt), "execution_cached")["nodes"]
        return len(sampler_calls(server))

    server.run(prompt)
    server.fetch("/free", {"free_memory": True})
    server.run(without_sam(prompts(STILLS)))
    assert newly_cached() == 0
    shift = {"model": sampler["model"]}
    prompt["shift"] = {"class_type": "ModelSamplingSD3", "inputs": shift}
    sampler["model"] = ["shift", 0]
    for shift["shift"] in (3, 4):
        assert newly_cached() == 1

    # A file that is replaced under the same name. This LoRA changes nothing, so only the file can tell.
    prompt[shift["model"][0]]["inputs"]["lora_name"] = "own-lightx2v.safetensors"
    for revision in "12":
        lora = server.base / "models" / "loras" / "own-lightx2v.safetensors"
        save_file(load_file(tmp_path / workflows.stand_in(VIDEO_SPEED_LORA.name)), lora, {"revision": revision})
        server.fetch("/free", {"free_memory": True})
        server.run(without_sam(prompts(STILLS)))
        assert newly_cached() == 1


def test_a_lora_that_is_not_for_speed_does_not_cut_the_steps(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    sampler = key(prompt, "BoomVVTVideoSampler")
    prompt[prompt[sampler]["inputs"]["model"][0]]["inputs"]["lora_name"] = "miniature-localization_lora.safetensors"
    prompt["shown"] = {"class_type": "PreviewAny", "inputs": {"source": [sampler, 2]}}
    result = server.run(prompt)
    assert result["outputs"]["shown"]["text"] == ["guided route, 20 steps"]
    note = panel_of(result, sampler)["note"]
    assert re.match(r"Guided route, 20 steps\. About 3\.3 times the work .* No speed LoRA: neither the layers", note)


def test_lightning_in_the_video_models_loader_is_named(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    sampler = inputs(prompt, "BoomVVTVideoSampler")
    lightning = workflows.stand_in(IMAGE_SPEED_LORA.name)
    prompt[sampler["model"][0]]["inputs"]["lora_name"] = lightning
    sampler["steps"] = 6
    error = event(server.wait(server.submit(prompt)), "execution_error")
    assert f"{lightning} is for another model" in error["exception_message"]


def test_inputs_keep_the_names_order_defaults_and_limits_of_the_last_release(server):
    now = server.get("/object_info")
    for name, then in json.loads((RELEASED / "0.5.0" / "nodes.json").read_bytes()).items():
        assert now[name]["output"][: len(then["output"])] == then["output"], name
        released, described = (
            each["input"]["required"] | each["input"].get("optional", {}) for each in (then, now[name])
        )
        assert now[name]["input"]["required"].keys() <= then["input"]["required"].keys(), name
        # Widgets are saved by position, and links by name.
        in_order = [field for group in ("required", "optional") for field in now[name]["input_order"].get(group, ())]
        widgets = [field for field in released if is_widget(released[field][0])]
        assert [field for field in in_order if is_widget(described[field][0])][: len(widgets)] == widgets, name
        for field, (kind, options) in released.items():
            assert described[field][0] == kind, (name, field)
            assert options.items() <= described[field][1].items(), (name, field)


def is_widget(kind):
    return kind in ("INT", "FLOAT", "STRING", "BOOLEAN", "COMBO")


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


def test_another_tools_result_is_pasted_and_keep_is_shown_to_the_sampler(server, prompts):
    coat = [SCENE.picture(frame, [*WORN, COAT]) for frame in range(SCENE.frames)]
    write_frames([resize(picture, (288, 384)) for picture in coat], 16, server.base / "input" / "generated.mp4")
    prompt = without_sam(prompts(GUIDED))
    given = {"keyframes": [key(prompt, "BoomVVTKeyframes"), 0], "generated": ["generated", 0], "sam": "none"}
    prompt["generated"] = {"class_type": "LoadVideo", "inputs": {"file": "generated.mp4"}}
    prompt["paste"] = {"class_type": "BoomVVTPasteGarment", "inputs": given}
    saver = inputs(prompt, "SaveVideo")
    sampled, saver["video"] = saver["video"], ["paste", 0]
    pasted = open_clip(str(*server.saved(server.run(prompt), key(prompt, "SaveVideo")))).frame(2)
    assert np.median(np.abs(pasted.astype(int) - coat[2])[SCENE.mask(2, COAT)]) < 5

    prompt["all"] = {"class_type": "SolidMask", "inputs": {"value": 1, "width": 96, "height": 128}}
    inputs(prompt, "BoomVVTVideoSampler")["keep"] = ["all", 0]
    saver["video"] = sampled
    untouched = open_clip(str(*server.saved(server.run(prompt), key(prompt, "SaveVideo")))).frame(2)
    source = open_clip(str(server.base / "input" / "your_clip.mp4")).frame(2)
    assert np.abs(untouched.astype(int) - source)[SCENE.mask(2, VEST)].mean() < 4


def test_a_video_that_keeps_its_crop_private_is_used_as_cropped(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    loaded = [key(prompt, "LoadVideo"), 0]
    for node in prompt.values():
        if node["inputs"].get("video") == loaded:
            node["inputs"]["video"] = ["cropped", 0]
    prompt["cropped"] = {"class_type": "PrivatelyCropped", "inputs": {"video": loaded}}
    result = open_clip(str(*server.saved(server.run(prompt), key(prompt, "SaveVideo"))))
    assert (result.size, len(result)) == ((320, 512), SCENE.frames)


@pytest.mark.parametrize("painted", ["black and white", "faintly"])
def test_keep_from_load_image_as_people_save_it(server, prompts, painted):
    left = np.zeros(SCENE.size[::-1], np.uint8)
    left[:, : SCENE.size[0] // 2] = 1
    picture = 255 * left if painted == "black and white" else np.dstack([SCENE.picture(0, WORN), 255 - 80 * left])
    Image.fromarray(picture).save(server.base / "input" / f"{painted}.png")
    prompt = without_sam(prompts(GUIDED))
    del prompt[key(prompt, "BoomVVTReview")]
    prompt["keep"] = {"class_type": "LoadImage", "inputs": {"image": f"{painted}.png"}}
    inputs(prompt, "BoomVVTVideoSampler")["keep"] = ["keep", 1]
    (path,) = server.saved(server.run(prompt), key(prompt, "SaveVideo"))
    before, after = (open_clip(str(file)).frame(1) for file in (server.base / "input" / "your_clip.mp4", path))
    change = np.abs(before.astype(int) - after).max(axis=2)
    assert change[SCENE.mask(1, VEST) & (left > 0)].mean() < 8 < 20 < change[SCENE.mask(1, VEST) & (left == 0)].mean()


def test_replace_keyframes_default_is_the_first_of_images_and_a_stray_reroll_is_set_aside(server, prompts):
    prompt = without_sam(prompts(STILLS))
    try_on = key(prompt, "BoomVVTKeyframeTryOn")
    inputs(prompt, "BoomVVTKeyframes")["frames"] = "2, 0"
    prompt[try_on]["inputs"]["reroll"] = "3:7"
    own = {"keyframes": [key(prompt, "BoomVVTKeyframes"), 0], "image": ["still", 0], "frame": -1}
    prompt["still"] = {"class_type": "LoadImage", "inputs": {"image": "still.png"}}
    prompt["own"] = {"class_type": "BoomVVTReplaceKeyframe", "inputs": own}
    prompt[try_on]["inputs"]["keyframes"] = ["own", 0]
    shown = panel_of(server.run(prompt), try_on)
    assert [card["frame"] for card in shown["cards"] if card["verdict"] == "Your own still."] == [2]
    assert "the re-roll of frame 3" in shown["warning"]


def test_adding_the_video_loras_makes_comfyui_dress_the_keyframes_again(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    try_on = key(prompt, "BoomVVTKeyframeTryOn")
    del prompt[key(prompt, "BoomVVTReview")]
    server.run(prompt)
    sampler = inputs(prompt, "BoomVVTVideoSampler")
    loras = inputs(prompts(MASK_FREE), "BoomVVTVideoLoraLoader") | {"model": sampler["model"]}
    prompt["loras"] = {"class_type": "BoomVVTVideoLoraLoader", "inputs": loras}
    sampler |= {"model": ["loras", 0], "steps": 2}
    assert try_on not in event(server.run(prompt), "execution_cached")["nodes"]


def test_clicks_keep_one_garment_and_take_it_out_of_the_region(server, prompts):
    """The only test here that runs the tracker on clicks. Both uses are of the same click, on two frames."""
    frames = [marker_graphs.with_dots(SCENE.picture(frame, WORN), SCENE, frame) for frame in range(2)]
    write_frames(frames, 16, server.base / "input" / "two_frames.mp4")
    top = SCENE.mask(0, VEST)
    x, y = np.argwhere(top).mean(axis=0)[::-1] / SCENE.size
    prompt = without_sam(prompts(GUIDED))
    del prompt[key(prompt, "BoomVVTReview")]
    inputs(prompt, "LoadVideo")["file"] = "two_frames.mp4"
    inputs(prompt, "BoomVVTVideoSampler")["keep_clicks"] = f"+0:{x:.3f},{y:.3f}"
    inputs(prompt, "BoomVVTKeyframes")["mend"] = f"-0:{x:.3f},{y:.3f}"
    inputs(prompt, "BoomVVTKeyframeTryOn")["check_stills"] = False
    result = server.run(prompt)
    inner = erode(SCENE.mask(1, VEST), 6)
    (path,) = server.saved(result, key(prompt, "SaveVideo"))
    assert np.abs(open_clip(str(path)).frame(1).astype(int) - frames[1])[inner].mean() < 5
    name = panel_of(result, key(prompt, "BoomVVTKeyframes"))["region"]
    region = np.load(io.BytesIO(server.fetch(f"/boomvvt/files/{name}")))
    assert resize_mask(region[1], SCENE.size)[inner].mean() < 0.05


def test_cancel_stops_the_sampler_and_leaves_no_scratch_files(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    work = server.base / "user" / "__boomvvt"
    inputs(prompt, "BoomVVTVideoSampler")["steps"] = 200
    server.run(without_sam(prompts(STILLS)))  # so that the next job folder is the sampler's
    earlier = set(work.glob("job-*"))
    job = server.submit(prompt)
    until(lambda: set(work.glob("job-*")) - earlier)
    server.fetch("/interrupt", {})
    assert event(server.wait(job), "execution_interrupted")["node_type"] == "BoomVVTVideoSampler"
    until(lambda: set(work.glob("job-*")) <= earlier, 30)
