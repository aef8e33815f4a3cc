"""What the cloth looks like to DINOv2: its print, weave and cut."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..errors import UserError
from ..geometry import Array, Box, View

PATCH = 14  # pixels a side
PATCHES = 100  # about how many a garment is cut into
GRAIN = 8  # of 255
MEAN = (0.485, 0.456, 0.406)  # ImageNet's
DEVIATION = (0.229, 0.224, 0.225)


class Look:
    """On the CPU, so that it never pushes the video model off the card before a window is redone."""

    def __init__(self, path: Path) -> None:
        from transformers import Dinov2Config, Dinov2Model  # not at ComfyUI's start

        config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
        try:
            # Not load_state_dict, since transformers renames layers from one release to the next.
            load: Any = Dinov2Model.from_pretrained
            network, loaded = load(None, config=config, state_dict=load_file(path), output_loading_info=True)
            if loaded["missing_keys"]:
                raise RuntimeError("some layers would be left random")
        except (RuntimeError, SafetensorError) as error:
            raise UserError(f"{path.name} is not the whole of facebook/dinov2-small's model.safetensors.") from error
        self.network = network.eval()

    def of(self, picture: Array, cloth: Array) -> Array:
        """A unit vector: the mean over the patches that lie mostly on the cloth."""
        box = Box(*cv2.boundingRect(cloth.view(np.uint8)))
        cells = np.multiply(box.size, np.sqrt(PATCHES / (box.w * box.h))).round().clip(2, 32).astype(int).tolist()
        view = View(box, (PATCH * cells[0], PATCH * cells[1]))
        # On plain cloth DINOv2 sees mostly the encoder's noise, unless one fixed grain drowns it.
        soft = cv2.GaussianBlur(view.picture(picture), (0, 0), max(view.scale, 1))
        levels = (soft + np.random.default_rng(0).normal(0, GRAIN, soft.shape)) / 255
        with torch.inference_mode():
            pixels = torch.from_numpy((levels - MEAN) / DEVIATION).float().movedim(2, 0)[None]
            tokens = torch.nn.functional.normalize(self.network(pixels).last_hidden_state[0, 1:], dim=1).numpy()
        share = cv2.resize(cloth[box.slices].astype(np.float32), cells, interpolation=cv2.INTER_AREA).ravel()
        mean = tokens[share >= 0.6 * share.max()].mean(axis=0)
        return mean / np.linalg.norm(mean)


def look_drift(look: Array, references: list[Array]) -> float:
    """The cosine distance to the closest."""
    return float(1 - max(look @ reference for reference in references))
