"""FLUX.2 klein: what reaches its network, and telling it from its siblings."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from comfy.text_encoders import z_image
from comfy_extras.nodes_flux import Flux2Scheduler

import nodes
from boomvvt_core.bench.random_files import write_fp8_file
from boomvvt_core.config import DEFAULTS, Category, TryOnConfig
from boomvvt_core.errors import UserError
from boomvvt_core.garment import Garment
from boomvvt_core.host.loading import load_diffusion_model
from boomvvt_core.host.sampling import to_pictures, to_tensor
from boomvvt_core.host.small_models import small_text_encoder
from boomvvt_core.models.base import EditRequest
from boomvvt_core.models.family import Plugged, PluggedModel
from boomvvt_core.models.instruction import PROMPT, instruction
from boomvvt_core.models.klein import networks
from boomvvt_core.models.klein.components import KleinComponents
from boomvvt_core.models.klein.editor import Klein
from boomvvt_core.models.klein.schedule import sigmas_for
from boomvvt_core.models.klein.spec import KLEIN, KLEIN_9B, TEXT_WIDTH_9B, TEXT_WIDTH_DEV
from boomvvt_core.models.presets import IMAGE_EDITORS, plugged_into
from boomvvt_core.models.sheet import garment_sheet
from boomvvt_core.models.tiny.parts import file_of
from boomvvt_core.progress import silent
from support import random_models
from support.blueprints import Blueprint
from support.network import recording, same_inputs

BASE_FILE = "flux-2-klein-base-4b-fp8.safetensors"
PANEL, PHOTO, PRIMARY = np.random.default_rng(0).integers(0, 256, (3, 64, 48, 3), np.uint8)
REQUEST = EditRequest({}, [PANEL], Garment(PHOTO), Category.UPPER, PRIMARY, in_company=False)


@pytest.fixture(scope="module")
def klein():
    return KleinComponents(networks.tiny_klein(), networks.tiny_klein_text_encoder(), networks.tiny_klein_vae())


def editor_of(klein, name=KLEIN.model_file.name, **changes):
    given = {"model": klein.model, "text_encoder": klein.text_encoder, "vae": klein.vae} | changes
    return plugged_into(IMAGE_EDITORS, Plugged(model=PluggedModel(given.pop("model"), [name]), **given, origin=""))


@pytest.mark.parametrize(("name", "steps", "cfg"), [(BASE_FILE, None, None), (KLEIN.model_file.name, 4, 1)])
def test_the_network_gets_what_cores_blueprint_gives_it(klein, name, steps, cfg):
    """The blueprint is the base model's. Core's template for the distilled one has it at 4 steps and CFG 1."""
    model, ours = recording(klein.model)
    editor = editor_of(klein, name, model=model)
    (edited,) = editor.edit(REQUEST, editor.encode_prompt(REQUEST, DEFAULTS), 7, DEFAULTS, silent)

    def with_further_pictures(conditioning, latent):
        """It has one picture. Core's template for several chains them so."""
        further = garment_sheet([PHOTO], editor.sheet_area), PRIMARY
        for each in (latent, *(nodes.VAEEncode().encode(klein.vae, to_tensor(p[None]))[0] for p in further)):
            (conditioning,) = nodes.NODE_CLASS_MAPPINGS["ReferenceLatent"].execute(conditioning, each)
        return (conditioning,)

    model, stock = recording(klein.model)
    blueprint = Blueprint(
        "Image Edit (Flux.2 Klein 4B)",
        {
            "UNETLoader": lambda **_: (model,),
            "CLIPLoader": lambda **_: (klein.text_encoder,),
            "VAELoader": lambda **_: (klein.vae,),
            "GetImageSize": lambda image: (image.shape[2], image.shape[1]),  # core's also writes to the page
            "ReferenceLatent": with_further_pictures,
        },
    )
    blueprint.widgets("RandomNoise")[0] = 7
    blueprint.widgets("ImageScaleToTotalPixels")[1] = PANEL.size / 3 / 1024**2
    if steps:
        blueprint.widgets("Flux2Scheduler")[0] = steps
        blueprint.widgets("CFGGuider")[0] = cfg
    text = instruction(PROMPT, REQUEST.garment, Category.UPPER, 1, with_primary=True, picture_word="image")
    image = blueprint.run(text=text, image=to_tensor(PANEL[None]))

    assert len(ours[0].rest[2]) == 3
    assert same_inputs(ours, stock)
    assert np.array_equal(edited, to_pictures(image)[0])


def test_sigmas_are_cores_at_every_size():
    random = np.random.default_rng(0)
    for steps, across, down in random.integers((1, 1, 1), (60, 110, 110), (200, 3)).tolist():
        cores = Flux2Scheduler.execute(steps, 16 * across, 16 * down)[0]
        assert torch.equal(sigmas_for(steps, across * down), cores)


def test_its_pictures_are_called_images_except_in_the_users_own_words():
    garment = Garment(PHOTO, description="as in Picture 9")
    text = instruction(PROMPT, garment, Category.UPPER, 1, with_primary=True, picture_word="image")
    assert text.count("Picture") == 1
    assert all(words in text for words in ("of image 1", "garment in image 2 (as in Picture 9)", "image 3 shows"))


def test_the_same_words_are_encoded_once(klein, monkeypatch):
    editor = editor_of(klein)
    editor.encode_prompt(REQUEST, DEFAULTS)
    monkeypatch.setattr(klein.text_encoder, "encode_from_tokens_scheduled", None)
    assert editor.encode_prompt(replace(REQUEST, panels=[PRIMARY]), DEFAULTS)


def test_the_small_model_is_configured_as_cores_loader_does_it(tmp_path):
    bare = networks.bare_klein(256, (1, 2))
    write_fp8_file(bare.diffusion_model, tmp_path / "klein.safetensors", fp8_products=False)
    loaded = load_diffusion_model(tmp_path / "klein.safetensors").model
    assert loaded.diffusion_model.params == bare.diffusion_model.params
    assert sum(weight.numel() for weight in networks.bare_klein().parameters()) == pytest.approx(4e9, rel=0.05)


def test_the_9b_is_said_to_be_non_commercial_and_takes_its_own_text_encoder(klein, tmp_path, caplog):
    large = networks.tiny_klein(TEXT_WIDTH_9B)
    assert editor_of(klein).warning is None
    warning = editor_of(klein, model=large, text_encoder=networks.tiny_klein_text_encoder("qwen3_8b")).warning
    assert "non-commercial" in warning
    with pytest.raises(UserError, match=r"not FLUX.2 klein 9B's: it is qwen3_4b. Load qwen_3_8b"):
        editor_of(klein, model=large)

    write_fp8_file(large.model.diffusion_model, tmp_path / "renamed.safetensors", fp8_products=False)
    editor = Klein(image_model=tmp_path / "renamed.safetensors")
    editor.check(DEFAULTS)
    assert "non-commercial" in caplog.text
    assert editor.required_files(DEFAULTS) == [KLEIN_9B.text_encoder_file, KLEIN.vae_file]


def test_a_wrong_pairing_is_refused_by_name(klein, image_models):
    config = {"qwen3_4b_model_config": {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 3}}
    as_z_image = small_text_encoder(z_image.ZImageTokenizer, z_image.te(), config, {})
    for change, message in (
        ({"text_encoder": image_models.text_encoder}, "not FLUX.2 klein's: it is qwen25_7b. Load qwen_3_4b"),
        ({"text_encoder": as_z_image}, "loaded as another model's. Load qwen_3_4b.safetensors, with the type flux2"),
        ({"vae": image_models.vae}, "it is WanVAE, with 16 channels. Load flux2-vae"),
        ({"model": image_models.model}, "not Qwen-Image-Edit's: it is qwen3_4b"),
        ({"model": networks.tiny_klein(TEXT_WIDTH_DEV)}, "was given FLUX.2 dev"),
        ({"model": random_models.video_model()}, "needs Qwen-Image-Edit or FLUX.2 klein, but was given a WAN22"),
    ):
        with pytest.raises(UserError, match=message):
            editor_of(klein, **change)


def test_what_only_qwen_takes_is_refused(klein):
    with pytest.raises(UserError, match=r"`try_on_lora` is not for FLUX.2 klein"):
        Klein(try_on_lora=file_of("try-on"))
    with pytest.raises(UserError, match="4 steps are too few"):
        editor_of(klein, BASE_FILE).check(TryOnConfig(image_steps=4))
