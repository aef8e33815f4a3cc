"""Bernini-R's files, sizes and defaults."""

from dataclasses import replace

from ...config import Quality, TryOnConfig
from ...host.model_files import ModelFile
from ...host.model_spec import WAN_VAE, ModelSpec
from ...host.sampler_settings import SamplerSettings
from ..base import WindowSpec
from ..wan_base.spec import SMALLEST_AREA, VIDEO_TEXT_ENCODER, VIDEO_VAE, WAN_GEOMETRY, WanSizes


def _published(name: str, gigabytes: float) -> ModelFile:
    return ModelFile("diffusion_models", "Comfy-Org/Bernini-R", f"diffusion_models/{name}.safetensors", gigabytes)


SPEED_LORA = ModelFile(
    "loras", "Kijai/WanVideo_comfy", "Lightx2v/lightx2v_T2V_14B_cfg_step_distill_v2_lora_rank64_bf16.safetensors", 0.6
)
BERNINI = ModelSpec(
    name="Bernini-R",
    model_class="WAN21",
    telltale="head.modulation",
    timestep_layers="time_",
    text_encoder="umt5xxl",
    text_encoder_type="wan",
    vae_form=WAN_VAE,
    model_file=_published("wan2.2_bernini_r_high_noise_fp8_scaled", 15.6),
    text_encoder_file=VIDEO_TEXT_ENCODER,
    vae_file=VIDEO_VAE,
    speed_lora_file=SPEED_LORA,
    speed_lora="lightx2v T2V",
    fewest_steps=15,  # as Wan2GP asks
    live_gib=8.6,
)
LOW_NOISE = replace(BERNINI, model_file=_published("wan2.2_bernini_r_low_noise_fp8_scaled", 15.6))
SMALL = replace(
    BERNINI,
    name="Bernini-R 1.3B",
    model_file=_published("wan2.1_bernini_1.3B_fp16", 2.8),
    speed_lora_file=None,
    speed_lora="",
    live_gib=3.9,
)
SIZES_14B = WanSizes()
SIZES_1_3B = WanSizes(width=1536, feed_forward=8960, layers=30)
FEW_STEPS = 6  # with the speed LoRA
LORA_STRENGTHS = 3, 1.5  # on the high-noise and the low-noise expert, as in core's blueprint

WINDOW = WindowSpec(
    WAN_GEOMETRY,
    length=81,
    overlap=5,  # so that the join is not made at a window's first frame, which the VAE treats apart
    redraws_overlap=True,
    fastest_rate=25,  # its makers run it at 16 and at 24
    smallest_area=SMALLEST_AREA,
    splits_at_turns=True,
    takes_keyframes=False,
)


def bernini_settings(
    spec: ModelSpec, config: TryOnConfig, distilled: bool, lora_at_hand: bool = False, why_not: str = ""
) -> SamplerSettings:
    """As core's blueprint has them. That advises against its few steps for clothes, so they are not the default."""
    usual = FEW_STEPS if distilled else 40
    draft = FEW_STEPS if distilled or lora_at_hand else spec.fewest_steps
    steps = config.steps or (draft if config.quality is Quality.DRAFT else usual)
    spec.check_steps(steps, distilled or lora_at_hand, why_not)
    cfg = 1 if distilled or steps < spec.fewest_steps else 5
    return SamplerSettings(steps, cfg, sampler="res_multistep", shift=8, timestep_scale=1000)
