"""What the nodes further down a graph will ask of the keyframe try-on."""

from typing import Any

from ..boomvvt_core.config import Route, TryOnConfig
from ..boomvvt_core.errors import UserError
from .signatures import Prompt, Signatures, signatures_of

SAMPLER = "BoomVVTVideoSampler"
EVERY_WINDOW = "still_in_every_window"


def with_needs_noted(prompt: Prompt) -> Prompt:
    """In place. The mask-free route takes a still in every window.

    ComfyUI's cache knows only a node's inputs, so this becomes one of them as the job is submitted.
    """
    graph = Signatures(prompt)
    for number, node in prompt.items():
        if graph.kind(number) == "BoomVVTKeyframeTryOn":
            node["inputs"].pop(EVERY_WINDOW, None)
            if any(_is_mask_free(graph, sampler) for sampler in graph.downstream(number, SAMPLER)):
                node["inputs"][EVERY_WINDOW] = True
    return prompt


def needs_every_still(hidden: Any) -> bool:
    return EVERY_WINDOW in hidden.dynprompt.get_node(hidden.unique_id)["inputs"]


def check_redos(hidden: Any, most_windows: int) -> None:
    """Of this sampler, or of those that follow. Each window has a keyframe, so there are no more than of those."""
    graph = signatures_of(hidden)
    for sampler in graph.downstream(hidden.unique_id, SAMPLER):
        text = graph.inputs(sampler).get("redo")
        for number in TryOnConfig(redo=text).redo if isinstance(text, str) else ():
            if not 1 <= number <= most_windows:
                raise UserError(f"This clip has no window {number}. Take it out of `redo` on the Video Sampler.")


def _is_mask_free(graph: Signatures, sampler: str) -> bool:
    has_loras = any(graph.kind(number) == "BoomVVTVideoLoraLoader" for number in graph.upstream(sampler))
    return has_loras and graph.inputs(sampler).get("route") != Route.GUIDED
