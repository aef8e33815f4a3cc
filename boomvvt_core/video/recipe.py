"""Which route a job takes, and how each model is sampled."""

from dataclasses import dataclass
from enum import StrEnum

from ..errors import Refusal
from .layout import GUIDED, GUIDED_CLOTHES, Layout

VIDEO_PROMPT = "视频中的人在做动作"  # "The person in the video is moving": Wan2.2's wan_animate_14B.py
FEWEST_UNDISTILLED = {"video": 15, "image": 20}


class Route(StrEnum):
    AUTO = "auto"
    GUIDED = "guided"
    MASK_FREE = "mask-free"


@dataclass(frozen=True)
class Recipe:
    steps: int
    cfg: float
    sampler: str
    shift: float
    timestep_scale: int  # Wan takes timesteps up to 1000, and Qwen up to 1
    scheduler: str = "simple"


def choose_route(route: Route, lora_layout: Layout | None, clothes_only: bool) -> tuple[Route, Layout]:
    if route is Route.GUIDED or (route is Route.AUTO and lora_layout is None):
        return Route.GUIDED, GUIDED_CLOTHES if clothes_only else GUIDED
    if lora_layout is None:
        raise Refusal(
            "The mask-free route needs the Appearance and Location LoRAs. Load them with the BooM-VVT video LoRA "
            "loader (--appearance-lora and --location-lora), or choose the guided route."
        )
    return Route.MASK_FREE, lora_layout


def video_recipe(route: Route, steps: int, distilled: bool) -> Recipe:
    """Zero steps means the route's own number."""
    steps = steps or (6 if distilled and route is Route.GUIDED else 20)
    if _few(steps, "video", distilled, "lightx2v"):
        return Recipe(steps, 1, "euler", 8, 1000)  # ComfyUI's Wan-Animate template
    return Recipe(steps, 1, "uni_pc", 5, 1000)  # Wan2.2's defaults


def image_recipe(steps: int, distilled: bool) -> Recipe:
    steps = steps or (8 if distilled else 40)
    if _few(steps, "image", distilled, "Lightning"):
        return Recipe(steps, 1, "euler", 3, 1)
    return Recipe(steps, 4, "euler", 3.1, 1)


def _few(steps: int, model: str, distilled: bool, lora: str) -> bool:
    few = steps < FEWEST_UNDISTILLED[model]
    if few and not distilled:
        raise Refusal(
            f"{steps} steps are too few for the {model} model without a distillation LoRA. Load the {lora} LoRA, use "
            f"at least {FEWEST_UNDISTILLED[model]} steps, or say that the LoRA is merged into the model."
        )
    return few
