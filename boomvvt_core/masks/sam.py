"""Segment Anything, from an original checkpoint or from the transformers form of one."""

import pickle
import re
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from ..errors import UserError
from ..geometry import Array

ARCHITECTURES = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}
FROM_TRANSFORMERS = (
    (r"^vision_encoder\.layers", "image_encoder.blocks"),
    (r"^vision_encoder", "image_encoder"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv1", "neck.0"),
    (r"neck\.layer_norm1", "neck.1"),
    (r"neck\.conv2", "neck.2"),
    (r"neck\.layer_norm2", "neck.3"),
    (r"mask_embed\.conv1", "mask_downscaling.0"),
    (r"mask_embed\.layer_norm1", "mask_downscaling.1"),
    (r"mask_embed\.conv2", "mask_downscaling.3"),
    (r"mask_embed\.layer_norm2", "mask_downscaling.4"),
    (r"mask_embed\.conv3", "mask_downscaling.6"),
    (r"upscale_conv1", "output_upscaling.0"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"upscale_conv2", "output_upscaling.3"),
    (r"layer_norm", "norm"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"(mlps\.\d|prediction_head)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
    (r"^.*shared_(image_)?embedding.*", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
)


class Sam:
    def __init__(self, path: Path, device: torch.device) -> None:
        from segment_anything import SamPredictor, sam_model_registry  # not at ComfyUI's start

        try:
            weights = _read(path)
            network = sam_model_registry[ARCHITECTURES[weights["image_encoder.pos_embed"].shape[-1]]]()
            network.load_state_dict(weights)
        except (KeyError, RuntimeError, EOFError, SafetensorError, pickle.UnpicklingError) as error:
            raise UserError(
                f"{path.name} is not a whole SAM checkpoint (ViT-B, L or H; SAM 2, SAM 3 and SAM-HQ are other models). "
                "Choose facebook/sam-vit-base."
            ) from error
        self.file = path
        self.predictor = SamPredictor(network.to(device).eval())

    def look_at(self, picture: Array) -> None:
        """The slow part. Any number of prompts may follow."""
        self.predictor.set_image(picture)

    def masks(self, inside: Array, outside: Array) -> Array:
        """SAM's three readings of a prompt, as logits [3, H, W]."""
        labels = np.array([1] * len(inside) + [0] * len(outside))
        return self.predictor.predict(np.vstack([inside, outside]), labels, return_logits=True)[0]


def _read(path: Path) -> dict[str, torch.Tensor]:
    weights = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    if "vision_encoder.pos_embed" in weights:
        for old, new in FROM_TRANSFORMERS:
            weights = {re.sub(old, new, key): tensor for key, tensor in weights.items()}
    return weights
