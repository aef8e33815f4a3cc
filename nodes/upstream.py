"""What the graph says about an input that its value does not."""

import re
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import folder_paths
from comfy_execution.graph_utils import is_link

from ..boomvvt_core.host.miniature_files import set_files
from ..boomvvt_core.kept.keys import key_of
from ..boomvvt_core.miniature.workflows import LOADER

# A LoRA's patches do not say what they are for, but the published speed LoRAs say so in their names.
SPEED_LORA = re.compile(r"lightx2v|lightning|distill|turbo|causvid|accvid|fusionx|\dstep", re.IGNORECASE)


def names_speed_lora(prompt: dict[str, Any], node_id: str) -> bool:
    """Whether any node that leads to this one's `model` input names a speed LoRA."""
    pending, visited = [prompt.get(node_id, {}).get("inputs", {}).get("model")], {node_id}
    while pending:
        value = pending.pop()
        if not isinstance(value, list):
            if SPEED_LORA.search(str(value)):
                return True
        elif value and str(value[0]) in prompt.keys() - visited:
            visited.add(str(value[0]))
            pending += prompt[str(value[0])]["inputs"].values()
    return False


# A file may be replaced while ComfyUI still holds the network that it loaded from the old one.
_first_seen: WeakKeyDictionary[Any, dict[Path, str]] = WeakKeyDictionary()


def origin_of(graph: Any, node_id: str, **networks: Any) -> str:
    """A key for the nodes, settings and model files that lead to the named inputs. Node numbers play no part."""

    def origin(link: list[Any], first_seen: dict[Path, str]) -> str:
        @cache
        def of_node(number: str) -> str:
            node = graph.get_node(number)
            files = set_files() if node["class_type"] == LOADER else []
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
