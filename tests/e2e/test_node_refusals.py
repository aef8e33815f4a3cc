"""Mistakes in a workflow, refused by a real ComfyUI on the node at fault."""

import shutil
import uuid

import pytest

from boomvvt_core.miniature import workflows
from boomvvt_core.miniature.server import event
from boomvvt_core.models.wan_animate.spec import VIDEO_SPEED_LORA
from support.served import GUIDED, MASK_FREE, inputs, sampler_calls, without_sam


def refusal_of(server, prompt):
    """The node at fault, its sentence, and the pack's nodes that ran first."""
    error = event(server.wait(server.submit(prompt)), "execution_error")
    ran = {prompt[number]["class_type"].removeprefix("BoomVVT") for number in error["executed"]}
    return error["node_type"].removeprefix("BoomVVT"), error["exception_message"], ran


def with_a_new_clip(server, prompt):
    """So that ComfyUI has no stage in its cache."""
    inputs(prompt, "LoadVideo")["file"] = name = f"{uuid.uuid4().hex}.mp4"
    shutil.copy(server.base / "input" / "your_clip.mp4", server.base / "input" / name)
    return prompt


APPEARANCE = workflows.stand_in("appearance-transfer_lora.safetensors")


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("SelectPerson", {"also": "two"}, "not a list of people"),
        ("GarmentRegion", {"sam": "damaged.safetensors"}, "not a whole SAM checkpoint"),
        ("Keyframes", {"frames": "99"}, "There is no frame 99"),
        ("Keyframes", {"mend": "+99:0.5,0.5"}, "There is no frame 99"),
        ("KeyframeTryOn", {"model": ["wan", 0]}, "needs Qwen-Image-Edit"),
        ("KeyframeTryOn", {"model": ["klein", 0]}, "not FLUX.2 klein's: it is qwen25_7b. Load qwen_3_4b"),
        ("KeyframeTryOn", {"vae": ["klein vae", 0]}, "The VAE is not Qwen-Image-Edit's"),
        ("VideoSampler", {"model": ["bernini", 0], "vae": ["klein vae", 0]}, "The VAE is not Bernini-R's"),
        ("VideoSampler", {"model": ["bernini", 0], "route": "guided"}, "has no guided route"),
        ("VideoSampler", {"low_noise_model": ["bernini", 0]}, "has no second expert"),
        ("VideoSampler", {"route": "mask-free"}, "needs the Appearance and Location"),
        ("VideoSampler", {"model": ["qwen", 0]}, "needs Wan 2.2 Animate"),
        ("VideoSampler", {"model": ["wan", 0], "quality": "draft"}, "Load the lightx2v LoRA"),
        ("VideoSampler", {"sam": "damaged.safetensors"}, "not a whole SAM checkpoint"),
        ("VideoSampler", {"redo": "2"}, "not a list of windows"),
        ("VideoSampler", {"redo": "9:1"}, "no window 9"),
        ("VideoSampler", {"keep": ["unpainted", 1]}, "Nothing is painted on still.png"),
        ("VideoSampler", {"keep_clicks": "the bag"}, "'the' is not a click"),
        ("Review", {"look": "damaged.safetensors"}, "not the whole of facebook/dinov2-small"),
        ("VideoLoraLoader", {"location": APPEARANCE}, "which is the Appearance LoRA"),
        ("VideoLoraLoader", {"location": workflows.stand_in(VIDEO_SPEED_LORA.name)}, "which is a speed LoRA"),
        ("VideoLoraLoader", {"location": "none"}, "the old garment would stay on"),
    ],
)
def test_a_mistake_is_refused_on_its_node_before_any_slow_stage(server, prompts, kind, change, message):
    for folder in ("sams", "dinov2"):
        (server.base / "models" / folder).mkdir(exist_ok=True)
        (server.base / "models" / folder / "damaged.safetensors").write_bytes(b"cut short")
    prompt = with_a_new_clip(server, without_sam(prompts(MASK_FREE if kind == "VideoLoraLoader" else GUIDED)))
    inputs(prompt, "BoomVVTReview")["look"] = "none"
    parts = {"qwen": "image model", "wan": "video model", "bernini": "random Bernini"}
    parts |= {"klein": "random klein", "klein vae": "random klein vae"}
    for name, part in parts.items():
        prompt[name] = {"class_type": workflows.LOADER, "inputs": {"part": part}}
    prompt["unpainted"] = {"class_type": "LoadImage", "inputs": {"image": "still.png"}}
    inputs(prompt, f"BoomVVT{kind}").update(change)
    at_fault, said, ran = refusal_of(server, prompt)
    assert at_fault == kind
    assert message in said
    assert "DWPose" not in ran


def test_what_only_the_poses_can_show_is_refused_before_any_sampling(server, prompts):
    prompt = without_sam(prompts(GUIDED))
    inputs(prompt, "BoomVVTKeyframeTryOn")["seed"] = 41
    inputs(prompt, "BoomVVTVideoSampler")["redo"] = "4:1"
    sampler_calls(server)
    assert "no window 4" in refusal_of(server, prompt)[1]
    inputs(prompt, "LoadVideo")["file"] = "nobody.mp4"
    at_fault, said, _ = refusal_of(server, prompt)
    assert (at_fault, said[:16]) == ("SelectPerson", "Nobody was found")
    assert sampler_calls(server) == []
