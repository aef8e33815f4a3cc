"""What a node of a prompt is made from. A panel is shown for its signature, so node numbers and tabs play no part."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import folder_paths
from comfy_execution.graph_utils import is_link

from ..boomvvt_core.cache.keys import key_of

Prompt = dict[str, Any]
IGNORED = "video-preview", "filename_prefix"  # the page adds one once a player has loaded; the other may hold the time
TOWARDS_THE_CLIP = ("keyframes", "render", "video", "poses")


@dataclass(frozen=True, eq=False)
class Signatures:
    prompt: Prompt
    ignoring: Collection[str] = ()  # widgets
    _known: dict[str, str] = field(default_factory=dict)

    def of(self, node_id: str) -> str:
        """Its class, its settings, the content of its input files, and the same of all that leads to it."""
        if node_id not in self._known:
            inputs = sorted(self.inputs(node_id).items())
            values = {name: self._value(value) for name, value in inputs if name not in (*IGNORED, *self.ignoring)}
            self._known[node_id] = key_of(self.kind(node_id), values)
        return self._known[node_id]

    def of_links(self, node_id: str) -> str:
        """Of what it is given, whatever its own settings."""
        return key_of([self._value(value) for _, value in sorted(self.inputs(node_id).items()) if is_link(value)])

    def clip(self, node_id: str) -> str | None:
        """None until a clip is chosen."""
        source = self.clip_source(node_id)
        if source == node_id or (self.kind(source) == "LoadVideo" and not self.clip_file(node_id)):
            return None
        return self.of(source)

    def family(self, node_id: str) -> str:
        """The stage, the clip and the garments' photos. Within one, earlier pictures and choices still make sense."""
        garments = [each for each in self.upstream(node_id) if self.kind(each) == "BoomVVTGarment"]
        fronts = [self._value(self.inputs(garment).get("front")) for garment in garments]
        return key_of(self.kind(node_id), self.clip(node_id), fronts)

    def clip_source(self, node_id: str) -> str:
        """The first node on the way to the clip that is not the pack's, and is not merely a source of poses."""
        gives_poses = False
        while gives_poses or self.kind(node_id).startswith("BoomVVT"):
            inputs = self.inputs(node_id)
            name = next((name for name in TOWARDS_THE_CLIP if is_link(inputs.get(name))), None)
            if name is None:
                break
            gives_poses = name == "poses"
            node_id = inputs[name][0]
        return node_id

    def clip_file(self, node_id: str) -> Path | None:
        """If the clip comes straight from core's Load Video."""
        source = self.clip_source(node_id)
        return _input_file(self.inputs(source).get("file")) if self.kind(source) == "LoadVideo" else None

    def upstream(self, node_id: str) -> list[str]:
        """Each comes after all that lead to it, and the node itself is last."""
        found: dict[str, None] = {}

        def visit(each: str) -> None:
            if each not in found:
                for _, value in sorted(self.inputs(each).items()):
                    if is_link(value):
                        visit(value[0])
                found[each] = None

        visit(node_id)
        return list(found)

    def downstream(self, node_id: str, kind: str) -> list[str]:
        return [each for each in self.prompt if self.kind(each) == kind and node_id in self.upstream(each)]

    def kind(self, node_id: str) -> str:
        return str(self.prompt.get(node_id, {}).get("class_type"))

    def inputs(self, node_id: str) -> dict[str, Any]:
        return dict(self.prompt.get(node_id, {}).get("inputs", {}))

    def _value(self, value: Any) -> Any:
        if is_link(value):
            return self.of(value[0]), value[1]
        if isinstance(value, float) and value.is_integer():  # the page writes 1.0 as 1, and the server reads it back
            return int(value)
        return _input_file(value) or value


def signatures_of(hidden: Any, ignoring: Collection[str] = ()) -> Signatures:
    """Of the job that is running."""
    graph = hidden.dynprompt
    return Signatures({number: graph.get_node(number) for number in graph.all_node_ids()}, ignoring)


def _input_file(name: Any) -> Path | None:
    if not (isinstance(name, str) and folder_paths.exists_annotated_filepath(name)):
        return None
    path = Path(folder_paths.get_annotated_filepath(name))
    return path if path.is_file() else None
