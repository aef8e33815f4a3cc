"""Bernini-R: what reaches its networks, and telling it and its experts apart."""

import json
from dataclasses import replace

import comfy.model_base
import comfy.model_management
import comfy.sd
import folder_paths
import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from boomvvt_core.bench.random_files import write_fp8_file
from boomvvt_core.config import DEFAULTS, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.geometry import Box, View
from boomvvt_core.host.sampling import to_pictures, to_tensor
from boomvvt_core.host.small_models import TEXT_WIDTH, small_patcher
from boomvvt_core.models.base import WindowRequest
from boomvvt_core.models.bernini import inputs, networks
from boomvvt_core.models.bernini.backbone import Bernini, TinyBernini
from boomvvt_core.models.bernini.spec import BERNINI, LOW_NOISE, SIZES_1_3B, SIZES_14B, SMALL, SPEED_LORA
from boomvvt_core.models.family import Plugged, PluggedModel
from boomvvt_core.models.from_files import ModelSource
from boomvvt_core.models.presets import VIDEO_BACKBONES, models_of, plugged_into
from boomvvt_core.models.tiny.parts import file_of
from boomvvt_core.models.wan_animate.networks import bare_animate
from boomvvt_core.models.wan_base.spec import SMALL_WAN
from boomvvt_core.progress import silent
from support import random_models
from support.blueprints import Blueprint
from support.network import recording, same_inputs

HIGH = BERNINI.model_file.name
LOW = LOW_NOISE.model_file.name
DRAFT = TryOnConfig(quality="draft")
PICTURES = np.random.default_rng(0).integers(0, 256, (30, 32, 48, 3), np.uint8)


def request_of(frames=5, overlap=0, stills=1):
    area = np.ones((frames, 32, 48), bool)
    keyframes = dict(enumerate(PICTURES[20 : 20 + stills]))
    view = View(Box(0, 0, 48, 32), (48, 32))
    finished = PICTURES[10 : 10 + overlap]
    return WindowRequest(range(frames), view, PICTURES[:frames], finished, keyframes, PICTURES[20], area, area, {})


@pytest.fixture(scope="module")
def experts():
    return networks.tiny_bernini(), networks.tiny_low_noise_expert()


def backbone_of(video_models, *experts, names=(HIGH, LOW), loras=({}, {}), **changes):
    high, *low = (PluggedModel(each, [name], lora) for each, name, lora in zip(experts, names, loras, strict=False))
    given = {"text_encoder": video_models.text_encoder, "vae": video_models.vae} | changes
    plugged = Plugged(model=high, low_noise_model=low[0] if low else None, origin="", **given)
    return plugged_into(VIDEO_BACKBONES, plugged)


def sampled(backbone, request, config=DEFAULTS, on_step=silent):
    return backbone.sample(request, backbone.encode_prompt(request.reference, config), 7, config, on_step)


def cores(video_models, request, high=None, low=None, turbo=False):
    """Its blueprint on that window's pictures. The task's line is its own, and the instruction after it ours."""

    def task(**_):
        _, _, *tasks = blueprint.widgets("CustomCombo")
        return "Video Editing with Reference", tasks.index("Video Editing with Reference")

    in_place_of = {
        "CLIPLoader": lambda **_: (video_models.text_encoder,),
        "VAELoader": lambda **_: (video_models.vae,),
        "CustomCombo": task,
        "GetVideoComponents": lambda video: (video, None, 16),
        "CreateVideo": lambda images, **_: (images,),
    }
    if high:
        in_place_of["UNETLoader"] = lambda unet_name, **_: ({HIGH: high, LOW: low or high}[unet_name],)
        in_place_of["LoraLoaderModelOnly"] = lambda **_: (None,)
    blueprint = Blueprint("Video Edit (Bernini-R)", in_place_of)
    if high and not low:  # the second expert is left no step
        (split,) = (node for node in blueprint.top["nodes"] if node.get("widgets_values") == [20, "fixed"])
        split["widgets_values"][0] = 40
    references = to_tensor(np.array([request.reference, *request.overlap[:1]]))
    given = {"video": to_tensor(request.source), "reference_images.reference_image_0": references, "noise_seed": 7}
    given |= {"value": inputs.prompt_of(request).removeprefix(inputs.SYSTEM_LINE), "value_1": turbo}
    return to_pictures(blueprint.run(**given, width=48, height=32, length=len(request.source)))


@pytest.mark.parametrize("overlap", [0, 1])
def test_both_experts_get_what_cores_blueprint_gives_them(video_models, experts, overlap):
    request = request_of(overlap=overlap)
    (high, our_high), (low, our_low) = map(recording, experts)
    steps = []
    made = sampled(backbone_of(video_models, high, low), request, on_step=lambda done, _: steps.append(done))
    (high, stock_high), (low, stock_low) = map(recording, experts)
    assert np.array_equal(made, cores(video_models, request, high, low))
    assert same_inputs(our_high, stock_high)
    assert same_inputs(our_low, stock_low)
    assert our_high[-1].timestep[0] > our_low[0].timestep[0] == pytest.approx(889, abs=1)
    assert len(our_low[0].named["context_latents"]) == 2 + overlap
    assert steps == list(range(41))


def test_the_1_3b_gets_the_same_with_every_step_to_itself(video_models, experts):
    model, ours = recording(experts[0])
    made = sampled(backbone_of(video_models, model, names=[SMALL.model_file.name]), request_of())
    model, stock = recording(experts[0])
    # The blueprint's idle second sampler still takes the latents there and back.
    assert np.abs(made.astype(int) - cores(video_models, request_of(), model)).max() <= 1
    assert same_inputs(ours, stock)


def test_a_draft_from_files_is_the_blueprints_turbo_mode(video_models, experts, tmp_path, monkeypatch):
    for folder in ("diffusion_models", "loras"):
        monkeypatch.setitem(folder_paths.folder_names_and_paths, folder, ([str(tmp_path)], {".safetensors"}))
    monkeypatch.setattr(folder_paths, "filename_list_cache", {})
    narrow_text = {"config": json.dumps({"transformer": {"text_dim": TEXT_WIDTH}})}
    for name, expert in zip((HIGH, LOW), experts, strict=True):
        save_file(expert.model.diffusion_model.state_dict(), tmp_path / name, narrow_text)
    save_file(random_models.lora(experts[0], 0), tmp_path / SPEED_LORA.name)
    monkeypatch.setattr(ModelSource, "load_encoders", lambda _: (video_models.text_encoder, video_models.vae, ""))
    assert np.array_equal(sampled(Bernini(), request_of(), DRAFT), cores(video_models, request_of(), turbo=True))


def test_the_negative_prompt_and_the_tasks_line_are_the_blueprints_to_the_letter():
    """The small text encoder knows few characters, and so would pass a misspelt one."""
    blueprint = Blueprint("Video Edit (Bernini-R)", {})
    texts = [
        value
        for graph in blueprint.subgraphs.values()
        for node in graph["nodes"]
        for value in node.get("widgets_values") or ()
        if isinstance(value, str)
    ]
    assert inputs.NEGATIVE_PROMPT in texts
    assert any(inputs.SYSTEM_LINE in text.splitlines() for text in texts)


def test_it_sees_the_source_unmasked_and_at_most_five_references():
    request = request_of(frames=7, overlap=5, stills=8)
    assert np.array_equal(inputs.source_of(request), PICTURES[[0, 1, 2, 3, 4, 5, 6, 5, 4]])
    assert np.array_equal(inputs.references_of(request), PICTURES[[20, 10, 21, 22, 23]])
    assert np.array_equal(inputs.references_of(request_of()), PICTURES[[20]])
    assert "image1" in inputs.prompt_of(request)
    assert "image1" not in inputs.prompt_of(request_of())


def test_comfyui_leaves_room_for_the_source_and_the_references(video_models, experts, monkeypatch):
    asked = []
    load = comfy.model_management.load_models_gpu

    def noting(models, **named):
        if models[0].model is experts[0].model:
            asked.append(named["minimum_memory_required"])
        load(models, **named)

    monkeypatch.setattr(comfy.model_management, "load_models_gpu", noting)
    sampled(backbone_of(video_models, experts[0], said_merged=True), request_of(frames=9), TryOnConfig(steps=1))
    assert asked == [experts[0].model.memory_required([1, 16, 3 + 3 + 1, 4, 6])]


def test_a_wrong_pairing_is_refused_by_name(video_models, image_models, experts):
    high, low = experts
    wide = small_patcher(networks.bernini_config(replace(SIZES_14B, layers=0), text_dim=8, freq_dim=8), torch.bfloat16)
    image_to_video = small_patcher(networks.bernini_config(networks.TINY_SIZES, in_dim=36), torch.float32)
    fast = comfy.sd.load_lora_for_models(high, None, random_models.lora(high, 0), 1, 0)[0]
    for models, changes, message in (
        (experts, {"names": (LOW, HIGH)}, f"{LOW} is not the high-noise expert"),
        (experts, {"names": (HIGH, HIGH)}, f"{HIGH} is not the low-noise expert"),
        ((high, high), {"names": ("a_bernini.gguf", "a_bernini.gguf")}, "Both experts are the same model"),
        (experts, {"names": ("wan2.2_t2v_high_noise_14B_fp8_scaled.safetensors", LOW)}, "another Wan model"),
        ((wide,), {}, f"two experts. Connect {LOW}"),
        ((wide, low), {}, "1.3B is one model"),
        ((image_to_video,), {}, "takes a first frame"),
        ((high,), {"names": ["wan_animate_2_bf16.safetensors"]}, "Animate or Bernini-R.*Wan-Animate-2 will not do"),
        ((high, video_models.model), {}, "needs Bernini-R, but was given a WAN22_Animate"),
        ((fast, low), {"loras": ({SPEED_LORA.name: None}, {})}, "Only one of the two experts has a speed LoRA"),
        (experts, {"text_encoder": image_models.text_encoder}, "not Bernini-R's: it is qwen25_7b. Load umt5"),
        ((video_models.model,), {}, "needs `clip_vision`"),
        ((video_models.model, low), {"clip_vision": video_models.clip_vision}, "has no second expert"),
        ((image_models.model,), {}, "needs Wan 2.2 Animate or Bernini-R, but was given a QwenImage"),
    ):
        with pytest.raises(UserError, match=message):
            backbone_of(video_models, *models, **changes)
    assert backbone_of(video_models, *experts).warning is None
    assert "Nothing in" in backbone_of(video_models, high, names=["mine.safetensors"]).warning


def test_a_model_that_passes_over_the_source_is_refused(video_models):
    class Deaf(comfy.model_base.WAN21):
        def extra_conds(self, context_latents=None, **conditions):
            return super().extra_conds(**conditions)

    model = networks.tiny_bernini()
    model.model.__class__ = Deaf
    with pytest.raises(UserError, match="ignores `context_latents`"):
        backbone_of(video_models, model)


def test_a_file_of_ones_own_decides_the_size(tmp_path):
    def own(name, network):
        write_fp8_file(network.diffusion_model, tmp_path / name, fp8_products=False)
        return tmp_path / name

    small = own("bernini_small.safetensors", networks.bare_bernini(replace(SIZES_1_3B, layers=0)))
    large = own("bernini_large.safetensors", networks.bare_bernini(replace(SMALL_WAN, layers=40)))
    encoders = [BERNINI.text_encoder_file, BERNINI.vae_file]
    assert Bernini(video_model=small).required_files(DRAFT) == encoders
    assert Bernini(video_model=large).required_files(DRAFT) == [*encoders, SPEED_LORA, LOW_NOISE.model_file]
    assert Bernini(video_model=small).describe(DRAFT) == "Bernini-R 1.3B, 15 steps"
    for options, message in (
        ({"video_model": small, "low_noise_model": large}, "`low_noise_model` is not for Bernini-R 1.3B"),
        ({"low_noise_model": small}, "1.3B is one model"),
        ({"video_model": own("bernini_not.safetensors", bare_animate(SMALL_WAN))}, "needs Bernini-R, but was given"),
        ({"video_model": tmp_path / "missing.safetensors"}, "is missing"),
    ):
        with pytest.raises(UserError, match=message):
            Bernini(**options).check(DEFAULTS)


def test_what_only_the_other_backbone_takes_is_refused():
    for setting in ({"route": "guided"}, {"sparse": True}, {"clothes_only": True}):
        with pytest.raises(UserError, match=f"`{next(iter(setting))}`"):
            TinyBernini().check(TryOnConfig(**setting))
    with pytest.raises(UserError, match="`location_lora` is not for Bernini-R"):
        models_of("light", location_lora=file_of("location"))
    with pytest.raises(UserError, match="`low_noise_model` is not for Wan"):
        models_of("default", low_noise_model=LOW)
    with pytest.raises(UserError, match=r"6 steps are too few for Bernini-R 1.3B.*Use at least 15"):
        models_of("light")[1].check(TryOnConfig(steps=6))
