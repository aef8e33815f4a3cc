"""Wan 2.2 Animate's files, sizes and defaults."""

from dataclasses import dataclass

from ...config import Route
from ...host.model_files import ModelFile, repackaged
from ...host.model_spec import ModelSpec
from ...host.sampler_settings import SamplerSettings
from .layout import GUIDED, GUIDED_CLOTHES, MASK_FREE, Layout

VIDEO_MODEL = ModelFile(
    "diffusion_models",
    "Kijai/WanVideo_comfy_fp8_scaled",
    "Wan22Animate/Wan2_2-Animate-14B_fp8_scaled_e4m3fn_KJ_v2.safetensors",  # the first version shifts colour
    17.3,
)
VIDEO_TEXT_ENCODER = repackaged("Wan_2.1_ComfyUI_repackaged", "text_encoders", "umt5_xxl_fp8_e4m3fn_scaled", 6.7)
VIDEO_VAE = repackaged("Wan_2.1_ComfyUI_repackaged", "vae", "wan_2.1_vae", 0.3)
CLIP_VISION = repackaged("Wan_2.1_ComfyUI_repackaged", "clip_vision", "clip_vision_h", 1.3)
VIDEO_SPEED_LORA = ModelFile(
    "loras", "Kijai/WanVideo_comfy", "Lightx2v/lightx2v_I2V_14B_480p_cfg_step_distill_rank64_bf16.safetensors", 0.7
)
VIDEO_ENCODERS = VIDEO_TEXT_ENCODER, VIDEO_VAE, CLIP_VISION

WAN = ModelSpec(
    name="Wan 2.2 Animate",
    model_class="WAN22_Animate",
    telltale="face_adapter.fuser_blocks.0.k_norm",
    timestep_layers="time_",
    text_encoder="umt5xxl",
    model_file=VIDEO_MODEL,
    text_encoder_file=VIDEO_TEXT_ENCODER,
    vae_file=VIDEO_VAE,
    speed_lora_file=VIDEO_SPEED_LORA,
    file_to_train=repackaged("Wan_2.2_ComfyUI_Repackaged", "diffusion_models", "wan2.2_animate_14B_bf16", 35),
    speed_lora="lightx2v",
    fewest_steps=15,
    note="Wan-Animate-2 will not do either: it is a different model, which redraws the background. ",
)
VIDEO_PROMPT = "视频中的人在做动作"  # "The person in the video is moving": Wan2.2's wan_animate_14B.py
TEXT_SHAPE = 512, 4096  # umT5's output
CLIP_VISION_SHAPE = 257, 1280
QUADRATIC_FROM = 27_800
TINY_WINDOW_AREA = 80 * 96


@dataclass(frozen=True)
class WanSizes:
    """By default, the published model's."""

    width: int = 5120
    feed_forward: int = 13824
    layers: int = 40
    vae_width: int = 96

    @property
    def heads(self) -> int:
        return self.width // 128  # as ComfyUI's loader has it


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
