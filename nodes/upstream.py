"""What the graph says about an input that its value does not."""

from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import folder_paths
from comfy_execution.graph_utils import is_link

from ..boomvvt_core.cache.keys import key_of
from ..boomvvt_core.host.distillation import EXTENSION
from ..boomvvt_core.models.family import PluggedModel


def with_its_files(graph: Any, node_id: str, socket: str, model: Any) -> PluggedModel:
    """Those that other packs' nodes and core's load for that input of this node."""
    plugged = PluggedModel(model)
    pending = [graph.get_node(node_id)["inputs"][socket]]
    visited = set()
    while pending:
        number = pending.pop()[0]
        if number in visited:
            continue
        visited.add(number)
        node = graph.get_node(number)
        if not node["class_type"].startswith("BoomVVT"):
            _add_files(plugged, node["inputs"])
        pending += [value for name, value in node["inputs"].items() if is_link(value) and name != "clip"]
    return plugged


def _add_files(plugged: PluggedModel, inputs: dict[str, Any]) -> None:
    """From a node's inputs, or a row of a loader that stacks LoRAs."""
    if inputs.get("on") is False or inputs.get("strength_model", inputs.get("strength")) == 0:
        return
    for name, value in inputs.items():
        if isinstance(value, dict):
            _add_files(plugged, value)
        elif isinstance(value, str) and EXTENSION.search(value):
            lora = folder_paths.get_full_path("loras", value)
            if lora or "lora" in name:
                plugged.loras[value] = Path(lora) if lora else None
            else:
                plugged.checkpoints.append(value)


def sam_behind(graph: Any, node_id: str) -> str | None:
    """The choice on the Garment Region node that leads to this node's keyframes, if one does."""
    while is_link(link := graph.get_node(node_id)["inputs"].get("keyframes")):
        node_id = link[0]
    if not is_link(link := graph.get_node(node_id)["inputs"].get("region")):
        return None
    region = graph.get_node(link[0])
    choice = region["inputs"].get("sam")
    return choice if region["class_type"] == "BoomVVTGarmentRegion" and isinstance(choice, str) else None


# A file may be replaced while ComfyUI still holds the network that it loaded from the old one.
_first_seen: WeakKeyDictionary[Any, dict[Path, str]] = WeakKeyDictionary()


def origin_of(graph: Any, node_id: str, **networks: Any) -> str:
    """A key for the nodes, settings and model files that lead to the named inputs. Node numbers play no part."""

    def origin(link: list[Any], first_seen: dict[Path, str]) -> str:
        @cache
        def of_node(number: str) -> str:
            node = graph.get_node(number)
            files = []
            inputs = {}
            for name, value in sorted(node["inputs"].items()):
                inputs[name] = [of_node(value[0]), value[1]] if is_link(value) else value
                files += _model_files(value) if isinstance(value, str) else []
            versions = [(first_seen.setdefault(file, key_of(file)), key_of(file)) for file in files]
            return key_of(node["class_type"], inputs, versions)

        return key_of(of_node(link[0]), link[1])

    links = graph.get_node(node_id)["inputs"]
    return key_of([origin(links[name], _first_seen.setdefault(network, {})) for name, network in networks.items()])


def loaded_file(graph: Any, node_id: str, name: str, output: int = 0) -> Path | None:
    """The file behind an input that comes straight from that output of core's Load Image."""
    link = graph.get_node(node_id)["inputs"].get(name)
    if not is_link(link) or link[1] != output or (loader := graph.get_node(link[0]))["class_type"] != "LoadImage":
        return None
    file = loader["inputs"]["image"]
    return Path(folder_paths.get_annotated_filepath(file)) if isinstance(file, str) else None


def _model_files(name: str) -> list[Path]:
    found = (folder_paths.get_full_path(folder, name) for folder in folder_paths.folder_names_and_paths if name)
    return [Path(path) for path in dict.fromkeys(found) if path]
