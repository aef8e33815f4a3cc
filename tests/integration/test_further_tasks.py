"""Layers, another category, the back, a re-roll, and the files for an editor."""

import json
from dataclasses import replace

import folder_paths
import numpy as np
import pytest
from PIL import Image

from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.garment import Garment
from boomvvt_core.geometry import Box, View
from boomvvt_core.masks.sam import Sam
from boomvvt_core.media.clip import open_clip
from boomvvt_core.media.writer import write_frames
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, VEST, Piece, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.models.instruction import instruction
from boomvvt_core.models.qwen_edit.components import QwenComponents
from boomvvt_core.pipeline.edit_area import measured_area
from boomvvt_core.pose.dwpose import DWPose
from boomvvt_core.settings import parse_seeds
from support.command import boomvvt, refusal
from support.marker_graphs import with_dots, write_graphs
from support.scenes import WORN, keyframes_of
from support.stages import dress

SCENE = Scene(frames=9)


@pytest.fixture
def job(scene_files, tmp_path):
    inputs = scene_files.clip, scene_files.garment, "--poses", scene_files.poses
    return "try-on", *inputs, "--models=tiny", "--region=pose", "--steps=1", "-o", tmp_path / "a.mp4"


@pytest.fixture
def shown(monkeypatch):
    """The pictures and the instruction of each pass of the image model."""
    passes = []
    condition = QwenComponents.condition
    monkeypatch.setattr(QwenComponents, "condition", lambda *given: (passes.append(given[1:3]), condition(*given))[1])
    return passes


def test_layers_go_from_inner_to_outer_each_as_its_own_category(job, shown, tmp_path):
    for name in ("coat.png", "coat.back.png"):
        Image.fromarray(SCENE.garment_photo(COAT)).save(tmp_path / name)
    assert boomvvt(*job, "--description=a silk blouse", "--over", "outer", tmp_path / "coat.png")[0] == 0
    (_, inner), (pictures, outer) = shown
    assert "Replace the person's top with the garment in Picture 2 (a silk blouse)" in inner
    assert "worn over their clothes" in outer
    assert "its back at right" in outer
    assert (np.abs(pictures[0].astype(int) - VEST.colour).max(axis=2) < 8).mean() < 0.005  # it sees the inner layer
    assert "is not one of: upper" in refusal(*job, "--over", "hat", tmp_path / "coat.png")


def test_edit_area_holds_a_layer_beyond_the_first_category(tmp_path):
    keyframes = keyframes_of(SCENE, tmp_path)
    blouse = Piece((30, 160, 90), 0, 1, sleeve=2)
    for frame in keyframes.frames:
        keyframes = keyframes.with_still(frame, SCENE.picture(frame, [*WORN, LONG_SKIRT, blouse]))

    def covered(*put_on):
        area = measured_area(replace(keyframes, put_on=put_on), None).draw(4, View(Box.whole(SCENE.size), SCENE.size))
        return area[SCENE.mask(4, blouse) | SCENE.mask(4, LONG_SKIRT)].mean()

    assert covered(Category.LOWER) < 0.9 < 0.98 < covered(Category.LOWER, Category.UPPER)


def test_a_garment_is_put_on_whatever_the_prompt():
    garment = Garment(SCENE.garment_photo(COAT))
    text = instruction("Make it sunny.", garment, Category.UPPER, 1, False)
    assert text == "Make it sunny. Replace the person's top with the garment in Picture 2."
    assert instruction("Put on the coat of image 2.", garment, Category.UPPER, 1, False).endswith("image 2.")
    with pytest.raises(UserError, match="all white or transparent"):
        Garment(np.full((8, 8, 3), 255, np.uint8))


@pytest.mark.parametrize(("turn", "with_back", "warned"), [(0.5, False, True), (0.5, True, False), (0.2, False, False)])
def test_a_back_with_no_photo_of_it_is_warned_of(tmp_path, turn, with_back, warned):
    files = save_scene(Scene(frames=17, turn=turn), WORN, COAT, tmp_path)
    job = [
        "try-on",
        files.clip,
        files.garment,
        "--poses",
        files.poses,
        "--region=pose",
        *["--back", files.garment] * with_back,
    ]
    for options in (["--dry-run"], ["--models=tiny", "--steps=1", "-o", tmp_path / "a.mp4"])[: 1 + warned]:
        code, _, said = boomvvt(*job, *options)
        assert (code, "shows the person's back (frames 9-16)" in said) == (0, warned)


@pytest.mark.parametrize("frame", [4, 0, 8], ids=["the primary", "its neighbour on the sheet", "a later one"])
def test_reroll_samples_and_changes_one_keyframe(image_models, tmp_path, cache, sampled, frame):
    keyframes = keyframes_of(SCENE, tmp_path, frames=[4, 0, 8])
    garment = Garment(SCENE.garment_photo(LONG_SKIRT))
    first, second, third = (
        dress(
            keyframes,
            garment,
            image_models,
            TryOnConfig(image_steps=1, reroll=reroll, sheets="always", retries=0),
            cache,
        )
        for reroll in ({}, {frame: 1}, {frame: 2})
    )
    assert sampled[2:] == [f"Dressing frame {frame}"] * 2
    for one, other in ((first, second), (second, third)):
        assert [f for f in keyframes.frames if not np.array_equal(one.picture(f), other.picture(f))] == [frame]
    with pytest.raises(UserError, match="Frame 5 cannot be re-rolled"):
        dress(keyframes, garment, image_models, TryOnConfig(reroll={5: 1}), cache)


def test_lists_of_seeds():
    assert [parse_seeds(text, "frame") for text in ("", " 3:7,5 : 2, ", "3:7 5:2")] == [{}, {3: 7, 5: 2}, {3: 7, 5: 2}]
    for text in ("3", "3:7:9", "3:-1", "3:7, x"):
        with pytest.raises(UserError, match="Write each as frame:seed"):
            parse_seeds(text, "frame")


@pytest.mark.parametrize("keep", ["keep.png", "keep.mp4"])
def test_files_for_an_editor_agree_with_the_result(job, tmp_path, renders, keep):
    strap = np.zeros((*SCENE.size[::-1], 3), np.uint8)
    strap[:, 96] = 255  # thinner than a pixel of the model's crop
    Image.fromarray(strap).save(tmp_path / "keep.png")
    write_frames([strap] * 9, 16, tmp_path / "keep.mp4")
    (layer := tmp_path / "layer").mkdir()
    (layer / "layer_000099.png").touch()
    outputs = "--matte", tmp_path / "matte.mp4", "--side-by-side", tmp_path / "pair.mp4", "--layer", layer
    assert boomvvt(*job, "--keep", tmp_path / keep, *outputs)[0] == 0
    videos = (open_clip(str(tmp_path / name)).frames() for name in ("matte.mp4", "pair.mp4"))
    frames = renders[0].clip.frames(), renders[0].composited(), sorted(layer.iterdir()), *videos
    for source, result, png, matte, pair in zip(*frames, strict=True):
        assert np.array_equal(source[:, 96], result[:, 96])
        assert (source != result)[:, 90].any()
        over = Image.alpha_composite(Image.fromarray(source).convert("RGBA"), Image.open(png)).convert("RGB")
        assert np.abs(np.asarray(over).astype(int) - result).max() <= 1
        assert np.abs(matte[..., 0].astype(int) - np.asarray(Image.open(png))[..., 3]).mean() < 1
        assert np.abs(pair.astype(int) - np.hstack([source, result])).mean() < 3


def test_outputs_that_would_lose_something_are_refused(job, scene_files, tmp_path):
    assert "other than a layer's frames" in refusal(*job, "--layer", scene_files.clip.parent)
    assert "would be overwritten" in refusal(*job, "--side-by-side", scene_files.clip)
    assert "Two outputs would both be" in refusal(*job, "--side-by-side", job[-1])
    (tmp_path / "empty").mkdir()
    assert "holds another file" in refusal(*job, "--layer", tmp_path / "empty", "--matte", tmp_path / "empty" / "m.mp4")
    Image.new("L", (64, 64)).save(tmp_path / "square.png")
    assert "do not fit the clip" in refusal(*job, "--keep", tmp_path / "square.png")


def test_another_garment_reruns_neither_pose_nor_sam_on_the_clip(tmp_path, monkeypatch, sam_weights):
    write_graphs(tmp_path / "dwpose")
    monkeypatch.setitem(folder_paths.folder_names_and_paths, "dwpose", ([str(tmp_path / "dwpose")], set()))
    monkeypatch.setattr(folder_paths, "filename_list_cache", {})
    scene = Scene((384, 512), frames=1)
    ran = []
    write_frames([with_dots(scene.picture(0, WORN), scene, 0)], 16, tmp_path / "clip.mp4")
    for owner, name in ((DWPose, "__call__"), (Sam, "look_at")):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, m=method, o=owner: (ran.append(o), m(*given))[1])
    for piece in (COAT, LONG_SKIRT):
        Image.fromarray(scene.garment_photo(piece)).save(tmp_path / "garment.png")
        code, printed, _ = boomvvt("try-on", tmp_path / "clip.mp4", tmp_path / "garment.png", "--dry-run")
        assert (code, json.loads(printed)["keyframes"], ran) == (0, [0], [DWPose, Sam])
