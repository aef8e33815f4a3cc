"""A cached example as one safetensors file."""

import json
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from ...errors import UserError
from ...models.example import Example

FORMAT_VERSION = 1
METADATA_KEY = "boomvvt.example"
FACE_QUALITY = 95  # as JPEG; raw face crops would be three quarters of a set


def write_example(path: Path, example: Example) -> None:
    tensors = {name: tensor.cpu() for name, tensor in example.tensors.items()}
    text = tensors.pop("text")
    faces = tensors.pop("faces", None)
    # Qwen's text states overflow half precision, and Wan's are padded with zeros to 512 tokens.
    stored = {name: tensor.half() for name, tensor in tensors.items()}
    stored["text"] = text[:, : int(text[0].any(dim=1).nonzero().max()) + 1].float()
    if faces is not None:
        for frame, crop in enumerate(faces[0].add(1).mul(127.5).round().byte().permute(1, 2, 3, 0).numpy()):
            encoded = cv2.imencode(".jpg", crop[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, FACE_QUALITY])[1]
            stored[f"face{frame:05}"] = torch.from_numpy(encoded)
    about = {"version": FORMAT_VERSION, "times": example.times, "noised": example.noised, "tokens": text.shape[1]}
    save_file({name: tensor.contiguous() for name, tensor in stored.items()}, path, {METADATA_KEY: json.dumps(about)})


def read_example(path: Path) -> Example:
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})[METADATA_KEY])
            tensors = {name: file.get_tensor(name) for name in sorted(file.keys())}
    except (SafetensorError, OSError, KeyError, ValueError):
        raise UserError(
            f"{path} is missing or damaged. Delete its folder, and run `boomvvt data latents` again."
        ) from None
    if about["version"] > FORMAT_VERSION:
        raise UserError(f"{path} was made by a newer BooM-VVT. Update the pack.")
    if faces := [tensors.pop(name).numpy() for name in list(tensors) if name.startswith("face")]:
        crops = np.array([cv2.imdecode(face, cv2.IMREAD_COLOR) for face in faces])[..., ::-1].copy()
        tensors["faces"] = torch.from_numpy(crops).permute(3, 0, 1, 2)[None] / 127.5 - 1
    tensors["text"] = torch.nn.functional.pad(tensors["text"], (0, 0, 0, about["tokens"] - tensors["text"].shape[1]))
    return Example(tensors, tuple(about["times"]), about["noised"])
