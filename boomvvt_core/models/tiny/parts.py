"""Where the miniature set lies, and the words that it knows. Imports nothing of ComfyUI."""

import os
from pathlib import Path

import torch
from safetensors.torch import load_file, save

SHIPPED = Path(__file__).absolute().with_name("weights")
OTHER_SET = "BOOMVVT_MINIATURE_SET"  # the environment variable that names another folder
SWITCH = "BOOMVVT_MINIATURE"  # the one that registers the loader node
TINY_WIDTH = 128  # of both transformers
TINY_HEADS = 4
TINY_SHEET_AREA = 96 * 128
TINY_WINDOW_AREA = 80 * 96

VOCABULARY = (
    ("red", "orange", "yellow", "lime", "green", "jade", "cyan", "azure", "blue", "violet", "magenta", "rose"),
    ("pink", "cream", "mint", "ice", "lavender", "orchid"),
    ("band", "sash", "stripe", "bib"),
    ("cap", "elbow", "wrist"),
    ("waist", "hip", "thigh"),
)


def file_of(part: str) -> Path:
    return Path(os.environ.get(OTHER_SET, SHIPPED)) / f"{part}.safetensors"


def set_files() -> list[Path]:
    return sorted(file_of("vae").parent.glob("*.safetensors"))


def packed(network: torch.nn.Module) -> bytes:
    """Half precision, and without the tensors that are all zero."""
    return save({name: weight.half().contiguous() for name, weight in network.state_dict().items() if weight.any()})


def load_part(network: torch.nn.Module, part: str) -> None:
    zeros = {name: torch.zeros_like(weight) for name, weight in network.state_dict().items()}
    network.load_state_dict(zeros | load_file(file_of(part)))
