"""Wan's encoders and sizes."""

from dataclasses import dataclass

from ...host.model_files import repackaged
from ..base import LatentGeometry

VIDEO_TEXT_ENCODER = repackaged("Wan_2.1_ComfyUI_repackaged", "text_encoders", "umt5_xxl_fp8_e4m3fn_scaled", 6.7)
VIDEO_VAE = repackaged("Wan_2.1_ComfyUI_repackaged", "vae", "wan_2.1_vae", 0.3)
TEXT_SHAPE = 512, 4096  # umT5's output
PIXELS_PER_LATENT = 8
WAN_GEOMETRY = LatentGeometry(frame_stride=4, size_multiple=2 * PIXELS_PER_LATENT)
SMALLEST_AREA = 480 * 640  # of a box


@dataclass(frozen=True)
class WanSizes:
    """By default, the 14B's."""

    width: int = 5120
    feed_forward: int = 13824
    layers: int = 40
    vae_width: int = 96

    @property
    def heads(self) -> int:
        return self.width // 128  # as ComfyUI's loader has it

    @property
    def as_config(self) -> dict[str, int]:
        return {"dim": self.width, "ffn_dim": self.feed_forward, "num_heads": self.heads, "num_layers": self.layers}

    def block_flops(self, tokens: int, prompt_tokens: int) -> float:
        """Of one pass through all the blocks."""
        attention = 4 * self.width * (tokens + prompt_tokens)
        products = 2 * self.width * (6 * self.width + 2 * self.feed_forward)
        return tokens * self.layers * (attention + products)


SMALL_WAN = WanSizes(width=128, feed_forward=256, layers=5, vae_width=4)
