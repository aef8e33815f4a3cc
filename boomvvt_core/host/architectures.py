"""The models' architectures without weights: to count their work on fake tensors, and to fill with random ones."""

from dataclasses import dataclass
from typing import Any

import comfy.ldm.wan.vae
import comfy.supported_models
import torch

META = torch.device("meta")


@dataclass(frozen=True)
class Architectures:
    """The published sizes. ComfyUI's loader fixes Qwen's width, and that of Wan's heads."""

    wan_width: int = 5120
    wan_feed_forward: int = 13824
    wan_layers: int = 40
    qwen_layers: int = 60
    vae_width: int = 96

    def video_model(self) -> Any:
        sizes = {"dim": self.wan_width, "ffn_dim": self.wan_feed_forward, "num_layers": self.wan_layers}
        config = {"model_type": "animate", "in_dim": 36, "num_heads": self.wan_width // 128} | sizes
        return _bare(comfy.supported_models.WAN22_Animate(config))

    def image_model(self) -> Any:
        return _bare(comfy.supported_models.QwenImage({"image_model": "qwen_image", "num_layers": self.qwen_layers}))

    def vae(self) -> Any:
        return comfy.ldm.wan.vae.WanVAE(self.vae_width, 16, temperal_downsample=[False, True, True])


def architectures(small: bool) -> Architectures:
    return Architectures(128, 256, 5, 1, 4) if small else Architectures()


def _bare(config: Any) -> Any:
    """A BaseModel: the `.model` of a MODEL."""
    config.set_inference_dtype(torch.bfloat16, None)
    return config.get_model({}, device=META)
