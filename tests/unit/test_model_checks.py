"""Telling which model a stage was given, and whether it has a speed LoRA."""

import pytest
import torch
from safetensors.torch import save_file

from boomvvt_core.config import TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.host.distillation import find_distillation
from boomvvt_core.host.loading import with_speed_lora
from boomvvt_core.host.model_spec import check_model
from boomvvt_core.models.qwen_edit.spec import IMAGE_SPEED_LORA, MARK_OF_2511, QWEN, check_version
from boomvvt_core.models.tiny.parts import file_of
from boomvvt_core.models.wan_animate.backbone import TinyWanAnimate
from boomvvt_core.models.wan_animate.spec import VIDEO_SPEED_LORA, WAN
from support import random_models


@pytest.fixture(scope="module")
def wan():
    return random_models.video_model()


@pytest.fixture(scope="module")
def styled(wan):
    return with_speed_lora(wan, random_models.lora(wan, 0))


@pytest.mark.parametrize(
    ("name", "is_speed"),
    [
        (VIDEO_SPEED_LORA.name, True),
        (IMAGE_SPEED_LORA.name, True),
        ("wan_4-step.safetensors", True),
        ("Wan21_CausVid_14B_T2V_lora_rank32.safetensors", True),
        ("denim_style_2000steps.safetensors", False),
        ("lightning_storm_fx.safetensors", False),
        ("lightning\\denim.safetensors", False),
    ],
)
def test_a_lora_on_attention_alone_is_known_by_its_name(styled, name, is_speed):
    assert find_distillation(styled, WAN, [], {name: None}).found == is_speed


def test_a_lora_on_the_timestep_layers_counts_under_any_name(wan):
    layer = "diffusion_model.time_embedding.2"
    weights = {f"{layer}.lora_A.weight": torch.ones(2, 48), f"{layer}.lora_B.weight": torch.ones(48, 2)}
    assert find_distillation(with_speed_lora(wan, weights), WAN, [], {"mine.safetensors": None}).found


def test_a_speed_lora_that_patched_nothing_does_not_count(wan, styled, tmp_path):
    assert not find_distillation(wan, WAN, [], {VIDEO_SPEED_LORA.name: None}).found
    save_file(random_models.lora(random_models.image_model(), 0), path := tmp_path / IMAGE_SPEED_LORA.name)
    decided = find_distillation(styled, WAN, [], {path.name: path})
    assert not decided.found
    assert f"{path.name} is for another model" in decided.reason


def test_another_packs_subclass_passes():
    model = random_models.image_model()
    model.model.__class__ = type("NunchakuQwenImage", (type(model.model),), {"__module__": "nunchaku"})
    check_model(QWEN, model)
    with pytest.raises(UserError, match="was given a QwenImage model"):
        check_model(WAN, model)


def test_qwens_releases_are_told_apart_where_the_file_allows():
    assert check_version([MARK_OF_2511], ["renamed_2509.safetensors"]) is None
    assert check_version([], ["qwen-image-edit-2511-Q4_K_M.gguf"]) is None
    assert "Nothing in the image model's file" in check_version([], ["mine.safetensors"])
    for name in ("qwen_image_edit_2509_fp8_e4m3fn.safetensors", "qwen_image_fp8_e4m3fn.safetensors"):
        with pytest.raises(UserError, match="another release than 2511"):
            check_version([], [name])


def test_the_command_line_refuses_the_appearance_lora_as_the_location_one():
    with pytest.raises(UserError, match="which is the Appearance LoRA"):
        TinyWanAnimate(location_lora=file_of("appearance")).check(TryOnConfig())
