"""Wan 2.2 Animate's files, sizes and defaults."""

from ...config import Route
from ...host.model_files import ModelFile, repackaged
from ...host.model_spec import WAN_VAE, ModelSpec
from ...host.sampler_settings import SamplerSettings
from ..wan_base.spec import TEXT_SHAPE, VIDEO_TEXT_ENCODER, VIDEO_VAE, WanSizes
from .layout import GUIDED, GUIDED_CLOTHES, MASK_FREE, Layout

VIDEO_MODEL = ModelFile(
    "diffusion_models",
    "Kijai/WanVideo_comfy_fp8_scaled",
    "Wan22Animate/Wan2_2-Animate-14B_fp8_scaled_e4m3fn_KJ_v2.safetensors",  # the first version shifts colour
    17.3,
)
CLIP_VISION = repackaged("Wan_2.1_ComfyUI_repackaged", "clip_vision", "clip_vision_h", 1.3)
VIDEO_SPEED_LORA = ModelFile(
    "loras", "Kijai/WanVideo_comfy", "Lightx2v/lightx2v_I2V_14B_480p_cfg_step_distill_rank64_bf16.safetensors", 0.7
)
VIDEO_MODEL_TO_TRAIN = repackaged("Wan_2.2_ComfyUI_Repackaged", "diffusion_models", "wan2.2_animate_14B_bf16", 35)
VIDEO_ENCODERS = VIDEO_TEXT_ENCODER, VIDEO_VAE, CLIP_VISION

WAN = ModelSpec(
    name="Wan 2.2 Animate",
    model_class="WAN22_Animate",
    telltale="face_adapter.fuser_blocks.0.k_norm",
    timestep_layers="time_",
    text_encoder="umt5xxl",
    text_encoder_type="wan",
    vae_form=WAN_VAE,
    model_file=VIDEO_MODEL,
    text_encoder_file=VIDEO_TEXT_ENCODER,
    vae_file=VIDEO_VAE,
    speed_lora_file=VIDEO_SPEED_LORA,
    speed_lora="lightx2v",
    fewest_steps=15,
    live_gib=4.5,
    note="Wan-Animate-2 will not do either: it is a different model, which redraws the background. ",
)
VIDEO_PROMPT = "视频中的人在做动作"  # "The person in the video is moving": Wan2.2's wan_animate_14B.py
CLIP_VISION_SHAPE = 257, 1280
QUADRATIC_FROM = 27_800


def step_flops(tokens: int) -> float:
    """Of the blocks and the face adapters. The tests hold this to within 0.4% of the count on ComfyUI's classes."""
    wan = WanSizes()
    return wan.block_flops(tokens, TEXT_SHAPE[0] + CLIP_VISION_SHAPE[0]) + tokens * wan.layers // 5 * 4 * wan.width**2


def choose_route(route: Route, lora_layout: Layout | None, clothes_only: bool) -> tuple[Route, Layout]:
    if route is Route.GUIDED or (route is Route.AUTO and lora_layout is None):
        return Route.GUIDED, GUIDED_CLOTHES if clothes_only else GUIDED
    return Route.MASK_FREE, lora_layout or MASK_FREE


def video_settings(route: Route, steps: int, distilled: bool, why_not: str = "") -> SamplerSettings:
    """Zero steps means the route's own number."""
    steps = steps or (6 if distilled and route is Route.GUIDED else 20)
    WAN.check_steps(steps, distilled, why_not)
    if steps < WAN.fewest_steps:  # ComfyUI's Wan-Animate template
        return SamplerSettings(steps, cfg=1, sampler="euler", shift=8, timestep_scale=1000)
    return SamplerSettings(steps, cfg=1, sampler="uni_pc", shift=5, timestep_scale=1000)  # Wan2.2's defaults
