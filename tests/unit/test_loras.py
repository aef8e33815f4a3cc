import json
from dataclasses import replace

import comfy.lora
import comfy.sd
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from boomvvt_core.config import DEFAULTS, Route, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.host.distillation import find_distillation
from boomvvt_core.host.loading import with_speed_lora
from boomvvt_core.host.lora_keys import LoraFile, read_lora
from boomvvt_core.host.loras import apply_loras
from boomvvt_core.host.small_models import TEXT_WIDTH
from boomvvt_core.models.qwen_edit.spec import QWEN
from boomvvt_core.models.wan_animate.backbone import LoadedWanAnimate
from boomvvt_core.models.wan_animate.inputs import WindowPixels, build_inputs
from boomvvt_core.models.wan_animate.layout import GUIDED, MASK_FREE, METADATA_KEY, NAMED, STAGE_1
from boomvvt_core.models.wan_animate.spec import WAN, video_settings
from boomvvt_core.models.wan_animate.video_loras import VideoLoras
from support import random_models

Q = "diffusion_model.blocks.0.self_attn.q"


@pytest.fixture(scope="module")
def wan():
    return random_models.video_model()


def deltas(model):
    """What ComfyUI adds to each patched weight."""
    weights = model.model.state_dict()
    return {k: comfy.lora.calculate_weight(p, torch.zeros_like(weights[k]), k) for k, p in model.patches.items()}


def loaded(model, weights, kind=WAN, strength=1, metadata=None, layout=None):
    return apply_loras(model, kind, [(LoraFile("test.safetensors", weights, metadata or {}), strength)], layout)


def kohya(key):
    layer, half = key.removeprefix("diffusion_model.").split(".lora_")
    return f"lora_unet_{layer.replace('.', '_')}.lora_{'down' if half[0] == 'A' else 'up'}.weight"


DIALECTS = {
    "comfy": lambda key: key,
    "bare": lambda key: key.removeprefix("diffusion_model."),
    "peft": lambda key: key.replace("diffusion_model.", "base_model.model."),
    "diffsynth": lambda key: key.replace("diffusion_model.", "pipe.dit.").replace(".weight", ".default.weight"),
    "named adapter": lambda key: key.replace(".weight", ".location.weight"),
    "diffusers": lambda key: key.replace("diffusion_model.", "transformer.").replace("self_attn.", "attn1.to_"),
    "kohya": kohya,
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_patches_as_cores_loader_does_its_own(wan, dialect):
    for model, kind in ((wan, WAN), (random_models.image_model(), QWEN)):
        weights = random_models.lora(model, 0)
        ours = deltas(loaded(model, {DIALECTS[dialect](key): value for key, value in weights.items()}, kind))
        assert len(ours) == len(weights) // 2
        torch.testing.assert_close(ours, deltas(with_speed_lora(model, weights)), rtol=0, atol=0)
        assert not model.patches


def test_diffusers_names_for_the_other_layers(wan):
    names = {"attn2.to_out.0": "cross_attn.o", "attn2.add_k_proj": "cross_attn.k_img", "ffn.net.0.proj": "ffn.0"}
    weights = {}
    for theirs, ours in names.items():
        outputs, inputs = wan.model.diffusion_model.blocks[1].get_submodule(ours).weight.shape
        weights[f"blocks.1.{theirs}.lora_A.weight"] = torch.ones(2, inputs)
        weights[f"blocks.1.{theirs}.lora_B.weight"] = torch.ones(outputs, 2)
    assert set(loaded(wan, weights).patches) == {f"diffusion_model.blocks.1.{name}.weight" for name in names.values()}


def test_alpha_strength_and_a_second_adapter_scale_the_change(wan):
    pair = {f"{Q}.lora_A.weight": torch.ones(2, 48), f"{Q}.lora_B.weight": torch.ones(48, 2)}
    second = {key.replace(".weight", ".location.weight"): value for key, value in pair.items()}
    in_metadata = {"lora_adapter_metadata": json.dumps({"transformer.lora_alpha": 8})}
    cases = [
        (loaded(wan, pair | {"diffusion_model.blocks.0.diff_m": torch.ones(1)}), 2),
        (loaded(wan, pair | {f"{Q}.alpha": torch.tensor(1.0)}, strength=0.5), 0.5),
        (loaded(wan, pair, metadata=in_metadata), 8),
        (loaded(wan, pair | second), 4),
    ]
    for model, expected in cases:
        assert deltas(model)[f"{Q}.weight"].unique().tolist() == [expected]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"blocks.39.self_attn.q.lora_A.weight": torch.ones(2, 48)}, "has no layer blocks.39"),
        ({f"{Q}.lora_A.weight": torch.ones(2, 64)}, r"is \(48, 48\), but its pair"),
        ({"blocks.0.self_attn.k.lora_A.weight": torch.ones(2, 48)}, "only half of its pair"),
        ({"patch_embedding.weight": torch.ones(2)}, "not part of a LoRA"),
    ],
)
def test_one_pair_that_does_not_match_refuses_the_file(wan, change, why):
    with pytest.raises(UserError, match=why):
        loaded(wan, random_models.lora(wan, 0) | change)


def test_the_other_models_lora_and_a_pickle_are_refused(wan, tmp_path):
    with pytest.raises(UserError, match=r"does not match Wan 2\.2 Animate"):
        loaded(wan, random_models.lora(random_models.image_model(), 0))
    torch.save(random_models.lora(wan, 0), tmp_path / "lora.pt")
    with pytest.raises(UserError, match=r"not a whole \.safetensors file"):
        read_lora(tmp_path / "lora.pt")


def test_layout_comes_from_the_file_unless_one_is_named(wan, tmp_path):
    layout = replace(MASK_FREE, appended="noised", window=17)
    save_file(random_models.lora(wan, 0), tmp_path / "own.safetensors", layout.to_metadata())
    own = read_lora(tmp_path / "own.safetensors")
    foreign = LoraFile("foreign", {}, {})
    assert VideoLoras(foreign, own).layout == layout
    assert VideoLoras(foreign, own, layout_name="mask-free-known").layout == NAMED["mask-free-known"]
    assert VideoLoras(foreign, foreign).layout == MASK_FREE
    assert VideoLoras(foreign, None).layout == STAGE_1


def test_layout_format_1_is_read():
    stored = (
        '{"version": 1, "blacked_out": "clothes", "mask": "blacked-out", "reference": "keyframe", "appended": "clean", '
        '"appended_pose": "drawn", "appended_time": "shared", "faces": "crops", "guidance": 5, "window": 65, '
        '"smallest_area": 307200}'
    )
    assert VideoLoras(None, LoraFile("a", {}, {METADATA_KEY: stored})).layout == STAGE_1


@pytest.mark.parametrize(
    ("stored", "why"),
    [
        ('{"version": 2}', "newer"),
        ("{", "damaged"),
        ('{"version": 1, "mask": "x"}', "mask is 'x'"),
        ('{"version": 1, "window": 8}', "window is 8"),
    ],
)
def test_unreadable_layout_is_refused(stored, why):
    with pytest.raises(UserError, match=why):
        _ = VideoLoras(None, LoraFile("a", {}, {METADATA_KEY: stored})).layout


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn])
def test_lora_and_keyframes_work_on_a_low_precision_file_from_cores_loader(wan, video_models, tmp_path, dtype):
    config = json.dumps({"transformer": {"num_heads": 2, "text_dim": TEXT_WIDTH}})
    save_file(wan.model.diffusion_model.state_dict(), tmp_path / "wan.safetensors", {"config": config})
    small = comfy.sd.load_diffusion_model(str(tmp_path / "wan.safetensors"), {"dtype": dtype})
    assert small.model.diffusion_model.blocks[0].ffn[0].weight.dtype == dtype
    video = np.random.default_rng(0).integers(0, 256, (5, 32, 32, 3), np.uint8)
    window = WindowPixels(video, video, video[:0], {2: video[2]})
    inputs = build_inputs(replace(MASK_FREE, faces="skipped", appended="noised"), window, video_models.encode)
    prompt = video_models.with_reference(video_models.encode_text("a"), video[2])

    def sampled(model):
        patched = replace(video_models, model=loaded(model, random_models.lora(wan, 0), strength=3))
        return patched.sample(prompt, inputs, video_settings(Route.MASK_FREE, 2, True), 0)

    exact = sampled(wan)
    assert (sampled(small) - exact).norm() < 0.15 * exact.norm()


def test_route_and_steps_follow_what_is_upstream(wan, video_models):
    def backbone_of(model, merged=False):
        speed = find_distillation(model, WAN, [], {"lightx2v.safetensors": None}, merged)
        return LoadedWanAnimate(replace(video_models, model=model), speed)

    ours = loaded(wan, random_models.lora(wan, 1), layout=MASK_FREE)
    both = with_speed_lora(ours, random_models.lora(wan, 0))
    assert backbone_of(wan).describe(DEFAULTS) == "guided route, 20 steps"
    assert backbone_of(wan, merged=True).describe(DEFAULTS) == "guided route, 6 steps"
    assert backbone_of(ours).describe(DEFAULTS) == "mask-free route, 20 steps"
    assert backbone_of(both).describe(TryOnConfig(steps=6)) == "mask-free route, 6 steps"
    for model in (wan, ours):
        with pytest.raises(UserError, match="Load the lightx2v LoRA"):
            backbone_of(model).check(TryOnConfig(steps=6))
    with pytest.raises(UserError, match="needs the Appearance and Location LoRAs"):
        backbone_of(wan).check(TryOnConfig(route="mask-free"))
    guided = TryOnConfig(route="guided")
    assert backbone_of(both).layout(guided) == replace(GUIDED, faces="skipped")
    only_speed = with_speed_lora(wan, random_models.lora(wan, 0))
    torch.testing.assert_close(deltas(backbone_of(both).components(guided).model), deltas(only_speed))
