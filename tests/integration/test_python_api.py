"""TryOnPipeline, as a program uses it."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from boomvvt_core import TryOnConfig, TryOnPipeline, UserError
from boomvvt_core.config import DEFAULTS
from boomvvt_core.host import model_files
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.models.base import LatentGeometry, WindowSpec
from boomvvt_core.models.qwen_edit.editor import QwenEdit
from boomvvt_core.models.qwen_edit.spec import IMAGE_SPEED_LORA
from support.scenes import WORN
from support.stand_ins import ReplayBackbone, ReplayEditor

SCENE = Scene((480, 320), frames=40, turn=0.1, travel=0.3)


def answer(frame):
    return SCENE.picture(frame, [*WORN, LONG_SKIRT])


@pytest.mark.parametrize(("stride", "multiple", "length", "overlap"), [(8, 32, 17, 9), (3, 14, 16, 0), (1, 1, 12, 1)])
def test_a_job_runs_on_a_backbone_with_another_geometry(tmp_path, stride, multiple, length, overlap):
    files = save_scene(SCENE, WORN, LONG_SKIRT, tmp_path)
    backbone = ReplayBackbone(answer, WindowSpec(LatentGeometry(stride, multiple), length, overlap))
    pipeline = TryOnPipeline(ReplayEditor(answer), backbone, cache_dir=tmp_path / "cache")
    config = TryOnConfig(category="lower", poses=files.poses, region="pose", megapixels=0.15)
    result = pipeline(files.clip, files.garment, config)

    assert len(backbone.requests) >= SCENE.frames / length
    assert max(len(request.overlap) for request in backbone.requests) == overlap
    for request in backbone.requests:
        assert len(request.frames) <= length
        assert request.source.shape[1] % multiple == request.source.shape[2] % multiple == 0
        assert request.keyframes
    for frame, picture in enumerate(result.frames()):
        assert np.abs(picture.astype(int) - answer(frame))[SCENE.mask(frame, LONG_SKIRT)].mean() < 6
    result.save(tmp_path / "result.mp4")
    assert len(open_clip(str(tmp_path / "result.mp4"))) == SCENE.frames


def test_a_program_stops_after_the_stills_changes_one_and_goes_on(scene_files, sampled):
    pipeline = TryOnPipeline.from_preset("tiny")
    config = TryOnConfig(poses=scene_files.poses, region="pose", frames=[0, 8], steps=1)
    stills = pipeline.edit_keyframes(pipeline.analyse(scene_files.clip, config), scene_files.garment, config)
    assert sampled == ["Dressing frames 0, 8"]

    def finished(keyframes):
        render = pipeline.sample_video(keyframes, pipeline.measure_edit_area(keyframes, config), config)
        return np.array(list(pipeline.composite(render, config).frames()))

    whole_job = np.array(list(pipeline(scene_files.clip, scene_files.garment, config).frames()))
    assert np.array_equal(finished(stills), whole_job)
    retouched = stills.with_still(0, Scene(frames=9).picture(0, [*WORN, COAT]))
    assert np.array_equal(retouched.picture(8), stills.picture(8))
    assert not np.array_equal(finished(retouched), whole_job)


def test_inputs_in_memory_give_what_their_files_give(scene_files):
    pipeline = TryOnPipeline.from_preset("tiny")
    config = TryOnConfig(poses=str(scene_files.poses), region="pose", steps=1)
    from_files = pipeline(str(scene_files.clip), str(scene_files.garment), config)
    config = replace(config, poses=json.loads(scene_files.poses.read_bytes()))
    in_memory = pipeline(scene_files.clip, Image.open(scene_files.garment), config)
    assert np.array_equal(list(from_files.frames()), list(in_memory.frames()))


def test_a_result_is_never_saved_over_its_clip(scene_files, tmp_path):
    before = scene_files.clip.read_bytes()
    config = TryOnConfig(poses=scene_files.poses, region="pose", steps=1)
    result = TryOnPipeline.from_preset("tiny")(scene_files.clip, scene_files.garment, config)
    for save in (result.save, result.save_matte, result.save_side_by_side):
        with pytest.raises(UserError, match="would be overwritten"):
            save(scene_files.clip)
    with pytest.raises(UserError, match=r"ends in \.mp4"):
        result.save(tmp_path / "result.gif")
    assert scene_files.clip.read_bytes() == before


def test_large_models_are_not_downloaded_unasked(scene_files, monkeypatch):
    monkeypatch.setattr(model_files, "download", pytest.fail)
    pipeline = TryOnPipeline(QwenEdit(allow_cpu=True))
    with pytest.raises(UserError, match="download=True"):
        pipeline(scene_files.clip, scene_files.garment, TryOnConfig(poses=scene_files.poses, region="pose"))


def test_a_missing_model_or_preset_is_named(scene_files):
    with pytest.raises(UserError, match="Choose one of: default, light, tiny"):
        TryOnPipeline.from_preset("huge")
    with pytest.raises(UserError, match="needs the pipeline's `image_editor`"):
        TryOnPipeline()(scene_files.clip, scene_files.garment, TryOnConfig(poses=scene_files.poses, region="pose"))


@pytest.mark.parametrize(
    "merged", [{"image_distillation_merged": True}, {"image_model": "qwen_lightning_8steps.safetensors"}]
)
def test_lightning_is_not_added_to_a_model_that_has_it(merged):
    assert IMAGE_SPEED_LORA in QwenEdit(image_model="qwen_2511.safetensors").required_files(DEFAULTS)
    assert IMAGE_SPEED_LORA not in QwenEdit(**merged).required_files(DEFAULTS)
    assert IMAGE_SPEED_LORA not in QwenEdit().required_files(TryOnConfig(image_steps=40))
