"""The keyframe try-on: the sheet, what reaches Qwen-Image-Edit, and what comes back."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from comfy_extras.nodes_cfg import CFGNorm
from comfy_extras.nodes_model_advanced import ModelSamplingAuraFlow
from comfy_extras.nodes_qwen import TextEncodeQwenImageEditPlus

import nodes
from boomvvt_core.config import Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.garment import Garment
from boomvvt_core.host.distillation import find_distillation
from boomvvt_core.host.sampling import decode, to_tensor
from boomvvt_core.keyframes.realign import realign
from boomvvt_core.miniature.mannequin import COAT, LONG_SKIRT, Scene
from boomvvt_core.models.instruction import PROMPT, instruction
from boomvvt_core.models.qwen_edit.spec import QWEN, image_settings
from boomvvt_core.models.sheet import garment_sheet, panel_size
from support import random_models
from support.network import recording, same_schedule
from support.scenes import WORN, keyframes_of
from support.stages import dress

SCENE = Scene(frames=17)
SKIRT = Garment(SCENE.garment_photo(LONG_SKIRT))
QUICK = TryOnConfig(image_steps=1, sheets="always", check_stills=False)


def test_panel_sizes():
    assert [panel_size(count) for count in (1, 2, 3, 4)] == [(880, 1184), (624, 832), (512, 688), (448, 592)]


def test_front_and_back_share_a_sheet_uncropped():
    front = np.full((300, 200, 3), 10, np.uint8)
    back = np.full((100, 200, 3), 90, np.uint8)
    sheet = garment_sheet([front, back])
    assert sheet.shape[0] % 16 == sheet.shape[1] % 16 == 0
    assert sheet.size / 3 == pytest.approx(1024**2, rel=0.05)
    for panel, level, aspect in zip(np.hsplit(sheet[..., 0], 2), (10, 90), (2 / 3, 2), strict=True):
        assert (panel == level).any(axis=0).sum() / (panel == level).any(axis=1).sum() == pytest.approx(aspect, 0.01)


def test_description_stays_as_typed():
    text = instruction(PROMPT, replace(SKIRT, description="a {change} skirt {0}"), Category.LOWER, 2, False)
    assert "skirt with the garment in Picture 2 (a {change} skirt {0})." in text


@pytest.mark.parametrize(("distilled", "steps", "cfg", "shift"), [(True, 8, 1, 3), (False, 40, 4, 3.1)])
def test_text_and_schedule_equal_cores_graph(image_models, distilled, steps, cfg, shift):
    pictures = list(np.random.default_rng(0).integers(0, 256, (2, 32, 48, 3), np.uint8))
    images = [to_tensor(picture[None]) for picture in pictures]
    texts = [
        TextEncodeQwenImageEditPlus.execute(image_models.text_encoder, t, None, *images)[0] for t in ("Dress.", "")
    ]
    shifted = ModelSamplingAuraFlow().patch_aura(image_models.model, shift)[0]
    model, stock = recording(shifted)
    nodes.KSampler().sample(model, 0, steps, cfg, "euler", "simple", *texts, {"samples": torch.zeros(1, 16, 1, 4, 6)})

    model, ours = recording(image_models.model)
    models = replace(image_models, model=model)
    settings = image_settings(0, distilled)
    edited = models.edit(models.condition(pictures, "Dress.", settings), settings, 0)

    assert same_schedule(ours, stock)
    assert ours[0].timestep.item() == pytest.approx(1)
    assert all(torch.equal(a.context, b.context) for a, b in zip(ours[:2], stock[:2], strict=True))
    assert edited.shape == pictures[0].shape
    assert ours[0].named["ref_latents_method"] == "index_timestep_zero"
    assert ours[0].rest[1][0].shape[2:] == ours[0].x.shape[2:]  # the sheet's grid is the output's


def test_without_lightning_the_result_is_that_of_cores_template_with_cfg_norm(image_models):
    picture = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    settings = replace(image_settings(0, distilled=False), steps=3)
    prompt = image_models.condition([picture], "Dress.", settings)
    shifted = ModelSamplingAuraFlow().patch_aura(image_models.model, 3.1)[0]

    def cores(model):
        empty = {"samples": torch.zeros(1, 16, 1, 4, 6)}
        (latents,) = nodes.KSampler().sample(model, 0, 3, 4, "euler", "simple", *prompt, empty)
        return decode(image_models.vae, latents["samples"])[0]

    ours = image_models.edit(prompt, settings, 0)
    assert np.array_equal(ours, cores(CFGNorm.execute(shifted, 1.0)[0]))
    assert not np.array_equal(ours, cores(shifted))


def test_a_bright_picture_in_half_precision_is_not_taken_for_an_overflow(image_models, monkeypatch):
    monkeypatch.setattr("comfy.cli_args.args.fp16_intermediates", True)
    vae = random_models.vae()
    vae.first_stage_model.decoder.head[-1].bias.fill_(1)
    latents = torch.zeros(1, 16, 1, 32, 32)
    assert vae.decode(latents).sum().isinf()
    assert decode(vae, latents).mean() > 200


def test_two_keyframes_to_a_pass_and_later_passes_see_the_primary(image_models, tmp_path, cache):
    keyframes = keyframes_of(SCENE, tmp_path, frames=[8, 0, 16])
    model, calls = recording(image_models.model)
    dressed = dress(keyframes, SKIRT, replace(image_models, model=model), QUICK, cache)
    assert [(call.x.shape[-1] > call.x.shape[-2], len(call.rest[1])) for call in calls] == [(True, 2), (False, 3)]
    for frame, before, after in zip(keyframes.frames, keyframes.pictures(), dressed.pictures(), strict=True):
        x, y = SCENE.joints(frame)[0].astype(int)
        assert np.array_equal(before[y - 4 : y + 4, x - 4 : x + 4], after[y - 4 : y + 4, x - 4 : x + 4])  # the face
        assert (before != after).any(axis=2)[SCENE.mask(frame, LONG_SKIRT)].mean() > 0.99


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_close_ups_share_the_third_picture_until_a_dressed_keyframe_takes_its_place(
    image_models, tmp_path, cache, count
):
    garment = replace(SKIRT, close_ups=(np.zeros((40, 50, 3), np.uint8),) * count)
    model, calls = recording(image_models.model)
    config = replace(QUICK, sheets="never")
    dress(keyframes_of(SCENE, tmp_path, frames=[8, 0]), garment, replace(image_models, model=model), config, cache)
    assert [len(call.rest[1]) for call in calls] == [3, 3]
    said = [instruction(PROMPT, garment, Category.LOWER, 1, with_primary) for with_primary in (False, True)]
    assert [("close-up" in text, "already wearing" in text) for text in said] == [(True, False), (False, True)]


def test_own_still_is_kept_and_a_second_pass_is_a_layer(image_models, tmp_path, cache):
    still = SCENE.picture(8, [*WORN, COAT])
    keyframes = keyframes_of(SCENE, tmp_path, frames=[8, 0]).with_still(8, still)
    model, calls = recording(image_models.model)
    models = replace(image_models, model=model)
    dressed = dress(keyframes, SKIRT, models, QUICK, cache)
    assert np.array_equal(next(dressed.pictures()), still)
    assert len(calls[0].rest[1]) == 3

    layered = dress(dressed, SKIRT, models, QUICK, cache)
    dress(replace(keyframes, dressed={}), SKIRT, models, QUICK, cache)
    assert not np.array_equal(next(layered.pictures()), still)
    assert not torch.allclose(calls[1].rest[1][0], calls[2].rest[1][0])  # the layer's sheet shows the first garment


def test_drift_is_undone_from_the_background():
    random = np.random.default_rng(0)
    original = cv2.resize(random.integers(0, 256, (52, 39, 3), np.uint8), (624, 832), interpolation=cv2.INTER_CUBIC)
    background = np.ones((832, 624), bool)
    background[200:700, 180:450] = False
    edited = np.where(background[..., None], original, np.roll(original, 9, axis=1))
    drifted = cv2.warpAffine(edited, np.array([[1.01, 0, 2.5], [0, 1.01, -6]]), (624, 832))

    def error(picture):
        return np.abs(picture.astype(int) - edited)[20:-20, 20:-20].mean()

    assert error(realign(drifted, original, background)) < 1 < 10 < error(drifted)
    plain = np.full_like(original, 200)
    assert realign(drifted, plain, background) is drifted


def test_non_finite_output_is_refused(image_models, tmp_path, cache):
    model = random_models.image_model()
    model.model.diffusion_model.proj_out.weight.fill_(torch.nan)
    with pytest.raises(UserError, match=r"would be black.*Sage attention"):
        dress(
            keyframes_of(SCENE, tmp_path), SKIRT, replace(image_models, model=model), TryOnConfig(image_steps=20), cache
        )


def test_black_output_is_refused(image_models, tmp_path, cache):
    vae = random_models.vae()
    last = vae.first_stage_model.decoder.head[-1]
    last.weight.zero_()
    last.bias.fill_(-1)
    with pytest.raises(UserError, match=r"came out black.*Sage attention"):
        dress(keyframes_of(SCENE, tmp_path), SKIRT, replace(image_models, vae=vae), QUICK, cache)


def test_few_steps_need_a_distillation_lora(image_models, tmp_path, cache):
    keyframes = keyframes_of(SCENE, tmp_path)
    bare = replace(image_models, model=random_models.image_model())
    with pytest.raises(UserError, match="Load the Lightning LoRA"):
        dress(keyframes, SKIRT, bare, QUICK, cache, find_distillation(bare.model, QWEN, [], {}))
    merged = find_distillation(bare.model, QWEN, [], {}, merged=True)
    assert dress(keyframes, SKIRT, bare, QUICK, cache, merged).dressed


def test_the_other_stages_models_are_refused(image_models, video_models):
    with pytest.raises(UserError, match="needs Qwen-Image-Edit, but was given a WAN22_Animate"):
        replace(image_models, model=video_models.model)
    with pytest.raises(UserError, match=r"needs Wan 2\.2 Animate.*Wan-Animate-2"):
        replace(video_models, model=image_models.model)
    with pytest.raises(UserError, match=r"text encoder is not Wan 2\.2 Animate's: it is qwen25_7b\. Load umt5"):
        replace(video_models, text_encoder=image_models.text_encoder)
