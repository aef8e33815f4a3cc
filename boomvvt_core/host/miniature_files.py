"""Where the miniature set is kept, and the words that it knows. Imports nothing of ComfyUI."""

import os
from pathlib import Path

SHIPPED = Path(__file__).absolute().parents[1] / "miniature" / "weights"
OTHER_SET = "BOOMVVT_MINIATURE_SET"  # the environment variable that names another folder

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
