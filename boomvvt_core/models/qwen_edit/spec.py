"""Qwen-Image-Edit-2511's files, sizes and defaults, and telling it from its siblings."""

import re
from collections.abc import Collection

from ...host.model_files import ModelFile, repackaged
from ...host.model_spec import WAN_VAE, ModelSpec
from ...host.sampler_settings import SamplerSettings

IMAGE_MODEL = repackaged("Qwen-Image-Edit_ComfyUI", "diffusion_models", "qwen_image_edit_2511_fp8mixed", 20.5)
IMAGE_TEXT_ENCODER = repackaged("HunyuanVideo_1.5_repackaged", "text_encoders", "qwen_2.5_vl_7b_fp8_scaled", 9.4)
IMAGE_VAE = repackaged("Qwen-Image_ComfyUI", "vae", "qwen_image_vae", 0.3)
IMAGE_SPEED_LORA = ModelFile(
    "loras",
    "lightx2v/Qwen-Image-Edit-2511-Lightning",
    "Qwen-Image-Edit-2511-Lightning-8steps-V1.0-bf16.safetensors",
    0.9,
)
IMAGE_MODEL_TO_TRAIN = repackaged("Qwen-Image-Edit_ComfyUI", "diffusion_models", "qwen_image_edit_2511_bf16", 41)
IMAGE_ENCODERS = IMAGE_TEXT_ENCODER, IMAGE_VAE

QWEN = ModelSpec(
    name="Qwen-Image-Edit",
    model_class="QwenImage",
    telltale="txt_norm",
    timestep_layers="time_text_embed.",
    text_encoder="qwen25_7b",
    text_encoder_type="qwen_image",
    vae_form=WAN_VAE,
    model_file=IMAGE_MODEL,
    text_encoder_file=IMAGE_TEXT_ENCODER,
    vae_file=IMAGE_VAE,
    speed_lora_file=IMAGE_SPEED_LORA,
    speed_lora="Lightning",
    fewest_steps=20,
    live_gib=1.1,
)
QWEN_LAYERS = 60  # ComfyUI's loader fixes the width
QWEN_TEXT_WIDTH = 3584

MARK_OF_2511 = "__index_timestep_zero__"  # in Comfy-Org's files. Other people's may lack it
MARK_OF_LAYERED = "time_text_embed.addition_t_embedding"
SIBLING = re.compile(r"2509|2512|qwen.image(.edit)?.(fp8|bf16|nvfp4|q\d|distill)", re.IGNORECASE)


def image_settings(steps: int, distilled: bool, why_not: str = "") -> SamplerSettings:
    """Zero steps means the usual number."""
    steps = steps or (8 if distilled else 40)
    QWEN.check_steps(steps, distilled, why_not)
    if steps < QWEN.fewest_steps:
        return SamplerSettings(steps, cfg=1, sampler="euler", shift=3, timestep_scale=1)
    # Core's template for 2511.
    return SamplerSettings(steps, cfg=4, sampler="euler", shift=3.1, timestep_scale=1, cfg_norm=True)


def check_version(layers: Collection[str], file_names: list[str]) -> str | None:
    """Qwen-Image and its edit models have the same layers. Returns a warning if nothing shows which this is."""
    if MARK_OF_LAYERED in layers:
        raise QWEN.refuse("Qwen-Image-Layered")
    if MARK_OF_2511 in layers or any("2511" in name for name in file_names):
        return None
    for name in filter(SIBLING.search, file_names):
        raise QWEN.refuse(f"{name}, which is another release than 2511")
    return "Nothing in the image model's file shows that it is Qwen-Image-Edit-2511. An earlier release dresses badly."
