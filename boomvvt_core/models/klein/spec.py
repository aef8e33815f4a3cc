"""FLUX.2 klein's files, sizes and defaults, and telling it from its siblings."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PureWindowsPath

from ...host.lora_keys import Layers
from ...host.model_files import ModelFile, repackaged
from ...host.model_spec import ModelSpec
from ...host.sampler_settings import SamplerSettings

KLEIN = ModelSpec(
    name="FLUX.2 klein",
    model_class="Flux2",
    telltale="double_stream_modulation_img.lin",
    timestep_layers="time_in.",
    text_encoder="qwen3_4b",
    text_encoder_type="flux2",
    vae_form=("AutoencoderKL", 128),
    model_file=ModelFile(
        "diffusion_models", "black-forest-labs/FLUX.2-klein-4b-fp8", "flux-2-klein-4b-fp8.safetensors", 4.1
    ),
    text_encoder_file=repackaged("z_image_turbo", "text_encoders", "qwen_3_4b", 8.0),
    vae_file=repackaged("flux2-dev", "vae", "flux2-vae", 0.3),
    fewest_steps=15,  # of the base model
    live_gib=1.7,
)
KLEIN_9B = replace(
    KLEIN,
    name="FLUX.2 klein 9B",
    text_encoder="qwen3_8b",
    text_encoder_file=repackaged("flux2-klein-9B", "text_encoders", "qwen_3_8b_fp8mixed", 8.7),
)
NON_COMMERCIAL = (
    "This is FLUX.2 klein 9B, whose licence is non-commercial. For a shop, use the 4B, which is Apache-2.0: "
    f"{KLEIN.model_file.name}."
)
# Three layers of each one's text encoder, side by side.
TEXT_WIDTH_4B = 3 * 2560
TEXT_WIDTH_9B = 3 * 4096
TEXT_WIDTH_DEV = 3 * 5120
TEXT_TOKENS = 512
PIXELS_PER_TOKEN = 16
BASE = re.compile(r"(?<![a-z])base(?![a-z])", re.IGNORECASE)


def spec_of(layers: Layers) -> ModelSpec:
    text_width = (layers.get("txt_in") or (0, 0))[1]
    if text_width == TEXT_WIDTH_DEV:
        raise KLEIN.refuse("FLUX.2 dev")
    return KLEIN_9B if text_width == TEXT_WIDTH_9B else KLEIN


def is_base(file_names: Iterable[str]) -> bool:
    """The undistilled model has the same layers, so only its name can tell."""
    return any(BASE.search(PureWindowsPath(name).name) for name in file_names)


def klein_settings(steps: int, distilled: bool, why_not: str = "") -> SamplerSettings:
    """As core's templates have them. Zero steps means the usual number."""
    steps = steps or (4 if distilled else 20)
    KLEIN.check_steps(steps, distilled, why_not)
    return SamplerSettings(steps, cfg=1 if distilled else 5, sampler="euler")
