"""The commands, run in this process."""

import json

import av
import folder_paths
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

from boomvvt_core.host import model_files, startup
from boomvvt_core.masks.ops import erode, grow
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import COAT, VEST, Scene
from boomvvt_core.models.qwen_edit.editor import TinyQwenEdit
from boomvvt_core.models.qwen_edit.networks import tiny_image_model
from boomvvt_core.models.wan_animate.backbone import TinyWanAnimate
from boomvvt_core.models.wan_animate.networks import tiny_video_model
from boomvvt_core.models.wan_animate.spec import VIDEO_MODEL
from support import random_models
from support.command import boomvvt, refusal
from support.marker_graphs import with_dots, write_graphs

QUICK = ["--models=tiny", "--region=pose", "--steps=1"]


@pytest.fixture
def job(scene_files, tmp_path):
    (tmp_path / "out").mkdir()
    return [
        "try-on",
        scene_files.clip,
        scene_files.garment,
        "--poses",
        scene_files.poses,
        "-o",
        tmp_path / "out" / "a.mp4",
    ]


def sample_job(samples, name, output):
    clip = samples / "clips" / f"{name}.mp4"
    poses = samples / "poses" / f"{name}.json"
    return [
        "try-on",
        clip,
        samples / "garments" / "trousers_brown.jpg",
        "--poses",
        poses,
        "--category=lower",
        "-o",
        output,
    ]


def test_real_clip_with_real_sam(samples, sam_weights, renders, tmp_path, monkeypatch, image_models, video_models):
    # Random models change every pixel alike, so the matte is SAM's alone. The trained ones blot a real person.
    monkeypatch.setattr(TinyQwenEdit, "components", lambda *_: image_models)
    monkeypatch.setattr(TinyWanAnimate, "components", lambda *_: video_models)
    output = tmp_path / "jeans.mp4"
    assert boomvvt(*sample_job(samples, "jeans_bag_short", output), "--models=tiny")[:2] == (0, f"{output}\n")
    result = open_clip(str(output))
    (render,) = renders
    assert (result.size, len(result), result.rate) == ((624, 832), 24, 24)
    layers = render.clip.frames(), render.composited(), render.mattes()
    for source, picture, matte in zip(*layers, strict=True):
        assert np.array_equal(picture[matte == 0], source[matte == 0])
        assert (picture != source).any(axis=2)[matte == 1].mean() > 0.99
        jeans = erode(source[..., 2].astype(int) - source[..., 0] > 20, 2)  # nothing else in the shot is blue
        assert jeans.sum() > 30_000
        assert (matte[jeans] > 0.99).mean() > 0.99
        assert grow(jeans, 30)[matte > 0.5].mean() > 0.9


def test_real_clip_keeps_its_sound(samples, tmp_path):
    arguments = sample_job(samples, "dance_red_skirt", tmp_path / "dance.mp4")
    assert boomvvt(*arguments, *QUICK)[0] == 0

    def sound(path):
        with av.open(path) as container:
            return np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])

    result = open_clip(str(tmp_path / "dance.mp4"))
    heard = sound(tmp_path / "dance.mp4")
    original = sound(arguments[1])
    assert (result.size, len(result), result.rate) == ((1080, 1920), 288, 24)
    assert heard.shape[1] > 0.99 * original.shape[1]
    assert np.array_equal(heard[:, :-2048], original[:, : heard.shape[1] - 2048])


def test_mask_free_with_lora_files_a_back_photo_and_a_matte(job, scene_files, tmp_path):
    options = ["--back", scene_files.garment, "--whole-frame", "--method=paper", "--matte", tmp_path / "matte.mp4"]
    wan = tiny_video_model()
    for name, model in (("try-on", tiny_image_model()), ("appearance", wan), ("location", wan)):
        save_file(random_models.lora(model, 3), tmp_path / f"{name}.safetensors")
        options += [f"--{name}-lora", tmp_path / f"{name}.safetensors"]
    code, _, messages = boomvvt(*job, *QUICK, *options)
    assert code == 0
    assert "mask-free route" in messages
    assert 0.05 < open_clip(str(tmp_path / "matte.mp4")).frame(8).mean() / 255 < 0.5


def test_frames_without_the_person_pass_through(job, scene_files, renders):
    entries = json.loads(scene_files.poses.read_text())
    for entry in entries[1:]:
        entry["people"] = []
    scene_files.poses.write_text(json.dumps(entries))
    first = open_clip(str(scene_files.clip)).frame(0)
    write_frames([first] + [np.full_like(first, first[0, 0])] * 8, 16, scene_files.clip)
    assert boomvvt(*job, *QUICK)[0] == 0
    pairs = zip(renders[0].clip.frames(), renders[0].composited(), strict=True)
    assert [np.array_equal(*pair) for pair in pairs] == [False] + [True] * 8


def test_dwpose_is_used_without_a_keypoint_file(tmp_path, monkeypatch):
    write_graphs(tmp_path / "dwpose")
    monkeypatch.setitem(folder_paths.folder_names_and_paths, "dwpose", ([str(tmp_path / "dwpose")], set()))
    monkeypatch.setattr(folder_paths, "filename_list_cache", {})
    scene = Scene((384, 512), frames=2)
    empty = np.full((512, 384, 3), 128, np.uint8)
    write_frames([empty, with_dots(scene.picture(1, []), scene, 1)], 16, tmp_path / "enters.mp4")
    write_frames([empty, empty], 16, tmp_path / "nobody.mp4")
    assert boomvvt("keyframes", tmp_path / "enters.mp4", "--region=pose")[:2] == (0, '{"keyframes": [1]}\n')
    code, _, messages = boomvvt("keyframes", tmp_path / "nobody.mp4", "--region=pose")
    assert code == 2
    assert "Nobody was found" in messages


def test_mask_video_as_the_region(scene_files, tmp_path):
    masks = [np.dstack([Scene(frames=9).mask(f, COAT if f == 5 else VEST) * np.uint8(255)] * 3) for f in range(9)]
    arguments = "keyframes", scene_files.clip, "--poses", scene_files.poses, "--region", tmp_path / "masks.mp4"
    write_frames(masks, 16, tmp_path / "masks.mp4")
    assert json.loads(boomvvt(*arguments, "--method=paper")[1])["keyframes"][0] == 5
    write_frames(masks[:4], 16, tmp_path / "masks.mp4")
    assert "4 masks of 192x256, but the clip is 9 frames" in boomvvt(*arguments)[2]


def test_keyframes_and_dry_run_agree(job, scene_files):
    listed = json.loads(boomvvt("keyframes", scene_files.clip, "--poses", scene_files.poses, "--region=pose")[1])
    planned = json.loads(boomvvt(*job[:-2], "--region=pose", "--dry-run", "--route=mask-free", "--whole-frame")[1])
    assert len(listed["keyframes"]) == 2
    whole = {"start": 0, "frames": 9, "box": [0, 0, 192, 256], "size": [624, 832], "steps": 20}
    whole |= {"reference": listed["keyframes"][0], "frame_step": 1}
    assert (planned["keyframes"], planned["windows"]) == (listed["keyframes"], [whole])
    assert [still["frame"] for still in planned["stills"]] == listed["keyframes"]


@pytest.fixture
def refused(job, scene_files, tmp_path):
    def run(*options, arguments=job):
        inputs = {path: path.read_bytes() for path in scene_files.clip.parent.iterdir()}
        code, printed, messages = boomvvt(*arguments, *options)
        assert (code, printed) == (2, "")
        assert "Finding the garment" not in messages
        assert "Reading the garment" not in messages
        assert not list((tmp_path / "out").iterdir())
        assert inputs == {path: path.read_bytes() for path in scene_files.clip.parent.iterdir()}
        _, message = messages.split("boomvvt: ")
        return message

    return run


def test_missing_models_are_listed_with_sizes_and_licences(refused):
    message = refused("--allow-cpu")
    assert f"17.3 GB  Apache-2.0  models/diffusion_models  {VIDEO_MODEL.url}" in message
    assert "Pass --yes to download" in message
    assert model_files.DETECTOR.name not in message


def test_without_a_gpu_a_full_size_job_stops_before_any_download(refused, monkeypatch):
    monkeypatch.setattr(startup, "has_accelerator", lambda: False)
    monkeypatch.setattr(model_files, "download", pytest.fail)
    message = refused("--yes")
    assert "There is no GPU that torch" in message
    assert "insist with --allow-cpu" in message


def test_a_gguf_file_is_called_what_it_is(refused, tmp_path):
    (tmp_path / "wan-Q4_K_M.gguf").write_bytes(b"GGUF" + bytes(100))
    assert "is a GGUF file" in refused("--video-model", tmp_path / "wan-Q4_K_M.gguf")


def test_reroll_is_not_ignored_when_every_keyframe_is_a_still(job, scene_files, tmp_path, sampled):
    Image.fromarray(Scene(frames=9).picture(4, [COAT])).save(tmp_path / "still.png")
    options = *QUICK, "--frames=4", "--still", 4, tmp_path / "still.png", "--reroll=4:7"
    assert "none can be re-rolled" in refusal(*job, *options)
    assert boomvvt(*job, *options, "--over", "outer", scene_files.garment)[0] == 0
    assert sampled[:2] == ["Dressing frame 4"] * 2


def test_wrong_kind_of_model_or_lora(refused, tmp_path):
    qwen = tiny_image_model()
    wan = tiny_video_model()
    for name, model in (("qwen", qwen), ("wan", wan)):
        save_file(model.model.diffusion_model.state_dict(), tmp_path / f"{name}.safetensors")
    save_file(random_models.lora(qwen, 0), tmp_path / "lora.safetensors")
    assert "needs Wan 2.2 Animate, but was given qwen" in refused("--video-model", tmp_path / "qwen.safetensors")
    assert "needs Qwen-Image-Edit, but was given wan" in refused("--image-model", tmp_path / "wan.safetensors")
    assert "is missing" in refused("--video-model", tmp_path / "absent.safetensors")
    lora = "--location-lora", tmp_path / "lora.safetensors"
    assert "does not match Wan 2.2 Animate" in refused("--video-model", tmp_path / "wan.safetensors", *lora)
    assert "does not match Wan 2.2 Animate" in refused("--models=tiny", *lora)
    torch.save({"weight": torch.ones(1)}, tmp_path / "sam.pth")
    assert "not a whole SAM checkpoint" in refused("--models=tiny", "--sam", tmp_path / "sam.pth")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda entries: [entry | {"people": []} for entry in entries], "Nobody was found in the clip. Use a clip"),
        (lambda entries: entries[:5], "for 5 frames, but the clip has 9. Use the output"),
        (
            lambda entries: [entry | {"canvas_width": 455} for entry in entries],
            "455x256 picture, but the clip is 192x256",
        ),
    ],
)
def test_unusable_keypoints(refused, scene_files, spoil, message):
    scene_files.poses.write_text(json.dumps(spoil(json.loads(scene_files.poses.read_text()))))
    assert message in refused("--models=tiny")


def test_black_or_misshapen_keyframe(refused, tmp_path):
    Image.new("RGB", (192, 256)).save(tmp_path / "black.png")
    Image.new("RGB", (256, 256), "red").save(tmp_path / "square.png")
    assert "frame 2 is black. Give a picture" in refused("--models=tiny", "--still", 2, tmp_path / "black.png")
    assert "without cropping it" in refused("--models=tiny", "--still", 2, tmp_path / "square.png")


def test_no_input_is_overwritten(refused, scene_files, tmp_path):
    (tmp_path / "link.mp4").hardlink_to(scene_files.clip)
    for option in ("-o", "--matte"):
        for output in (scene_files.clip, tmp_path / "link.mp4"):
            assert "would be overwritten" in refused(*QUICK, option, output)
    assert "folder is missing" in refused(*QUICK, "-o", tmp_path / "absent" / "a.mp4")


def test_unreadable_inputs(refused, job, scene_files, tmp_path):
    def given(clip, garment):
        return refused(*QUICK, arguments=["try-on", clip, garment, *job[3:]])

    assert "Cannot open" in given(tmp_path / "absent.mp4", scene_files.garment)
    assert "Choose a video file" in given(scene_files.poses, scene_files.garment)
    assert "as a photo" in given(scene_files.clip, scene_files.poses)
    assert "not a list of frames" in refused(*QUICK, "--frames=first")
