"""The image editor and the video backbone, from the networks that are plugged into a node."""

from typing import Any

from ..boomvvt_core.models.family import Plugged
from ..boomvvt_core.models.presets import IMAGE_EDITORS, VIDEO_BACKBONES, plugged_into
from .upstream import origin_of, with_its_files

SOCKETS = "model", "low_noise_model", "clip", "vae", "clip_vision"


def take_editor(hidden: Any, inputs: dict[str, Any]) -> Any:
    return plugged_into(IMAGE_EDITORS, _take_networks(hidden, inputs))


def take_backbone(hidden: Any, inputs: dict[str, Any]) -> Any:
    return plugged_into(VIDEO_BACKBONES, _take_networks(hidden, inputs))


def _take_networks(hidden: Any, inputs: dict[str, Any]) -> Plugged:
    """Out of `inputs`, which is left with the node's settings."""
    graph, node_id = hidden.dynprompt, hidden.unique_id
    given = {name: inputs.pop(name) for name in SOCKETS if name in inputs}
    models = {name: with_its_files(graph, node_id, name, given[name]) for name in SOCKETS[:2] if name in given}
    # What outlives the clones that other nodes make.
    shared = given | {name: given[name].model for name in models} | {"clip": given["clip"].cond_stage_model}
    return Plugged(
        **models,
        text_encoder=given["clip"],
        vae=given["vae"],
        clip_vision=given.get("clip_vision"),
        origin=origin_of(graph, node_id, **shared),
        said_merged=inputs.pop("distillation_merged"),
    )
