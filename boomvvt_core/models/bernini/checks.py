"""Telling Bernini-R from the other Wan models, whose layers it shares, and its two experts from each other."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from ...errors import UserError
from ...host.lora_keys import Layers
from .spec import BERNINI, LOW_NOISE, SIZES_14B

OWN_LAYERS = ("blocks", "head", "patch_embedding", "rope_embedder", "text_embedding", "time_")
OTHER_WAN = re.compile(r"t2v|i2v|vace|animate|fun.(inp|control)|phantom", re.IGNORECASE)
NOISE_LEVEL = re.compile(r"(?<![a-z])(high|low)(?=noise|[^a-z])", re.IGNORECASE)
UNNAMED = "Nothing in the video model's file name shows that it is Bernini-R. A plain Wan model would ignore the clip."


def is_14b(layers: Layers) -> bool:
    """The depth tells too, since a quantised layer's shape may not."""
    width = (layers.get("time_embedding.2") or (0,))[0]
    return width == SIZES_14B.width or f"blocks.{SIZES_14B.layers - 1}.ffn.0" in layers


def check_layers(layers: Layers, name: str) -> None:
    """Wan's other variants add some."""
    if any("." in layer and not layer.startswith(OWN_LAYERS) for layer in layers):
        raise BERNINI.refuse(name)


def check_names(experts: Sequence[Sequence[str]]) -> str | None:
    """Of each expert's files, from high noise to low. Returns a warning if nothing shows that they are Bernini-R's."""
    warning = None
    for level, paths in zip(("high", "low"), experts, strict=False):
        names = [PureWindowsPath(path).name for path in paths]
        if paths and not any("bernini" in path.lower() for path in paths):
            warning = UNNAMED
            for name in filter(OTHER_WAN.search, names):
                raise BERNINI.refuse(f"{name}, which is another Wan model")
        for name in names:
            if {found.lower() for found in NOISE_LEVEL.findall(name)} == {"high", "low"} - {level}:
                raise UserError(
                    f"{name} is not the {level}-noise expert. The video model is {BERNINI.model_file.name}, "
                    f"and `low_noise_model` is {LOW_NOISE.model_file.name}."
                )
    return warning


def check_experts(are_14b: Sequence[bool]) -> None:
    if list(are_14b) == [True]:
        raise UserError(f"Bernini-R 14B is two experts. Connect {LOW_NOISE.model_file.name} to `low_noise_model`.")
    if len(set(are_14b)) > 1:
        raise UserError("Bernini-R 1.3B is one model, and no expert of the 14B. Leave out `low_noise_model`.")
