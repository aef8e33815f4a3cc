"""Running one of core's own blueprints in this process, on core's own nodes, with networks that a test has built."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import nodes
from boomvvt_core.host import startup

EXTRAS = "bernini custom_sampler edit_model flux images latent logic post_processing preview_any primitive string"
WIDGETS = "INT", "FLOAT", "STRING", "BOOLEAN", "COMBO"
INPUTS = -10  # the node that stands for a subgraph's own


@cache
def _register_core_nodes():
    for name in EXTRAS.split():
        path = startup.require_comfyui() / "comfy_extras" / f"nodes_{name}.py"
        with ThreadPoolExecutor(1) as thread:  # Playwright may have left a loop running in this one
            assert thread.submit(asyncio.run, nodes.load_custom_node(str(path), module_parent="comfy_extras")).result()


class Blueprint:
    """`in_place_of` has a function for each kind of node that would read a file. It takes that node's inputs."""

    def __init__(self, name, in_place_of):
        _register_core_nodes()
        saved = json.loads((startup.require_comfyui() / "blueprints" / f"{name}.json").read_bytes())
        self.subgraphs = {each["id"]: each for each in saved["definitions"]["subgraphs"]}
        self.top = self.subgraphs[saved["nodes"][0]["type"]]
        self.in_place_of = in_place_of

    def widgets(self, kind):
        """Of its one such node, to read or to change."""
        (node,) = (node for node in self.top["nodes"] if node["type"] == kind)
        return node["widgets_values"]

    def run(self, **inputs):
        return self._run(self.top, inputs)[0]

    def _run(self, graph, given):
        links = {link["id"]: link for link in graph["links"]}
        by_id = {node["id"]: node for node in graph["nodes"]}

        @cache
        def outputs_of(number):
            node = by_id[number]
            linked = {}
            for socket in node["inputs"]:
                if link := links.get(socket.get("link")):
                    if link["origin_id"] != INPUTS:
                        linked[socket["name"]] = outputs_of(link["origin_id"])[link["origin_slot"]]
                    elif (name := graph["inputs"][link["origin_slot"]]["name"]) in given:
                        linked[socket["name"]] = given[name]
            if node["type"] in self.subgraphs:
                return self._run(self.subgraphs[node["type"]], linked)
            return self._call(node, linked)

        ends = (links[output["linkIds"][0]] for output in graph["outputs"])
        return [outputs_of(link["origin_id"])[link["origin_slot"]] for link in ends]

    def _call(self, node, linked):
        kind = nodes.NODE_CLASS_MAPPINGS.get(node["type"])
        inputs = (_widgets_of(node, kind) if kind else {}) | linked
        if node["type"] in self.in_place_of:
            return self.in_place_of[node["type"]](**inputs)
        for name in [name for name in inputs if "." in name]:  # a socket that grows
            group, member = name.split(".")
            inputs.setdefault(group, {})[member] = inputs.pop(name)
        result = kind.execute(**inputs) if hasattr(kind, "define_schema") else getattr(kind(), kind.FUNCTION)(**inputs)
        return result["result"] if isinstance(result, dict) else result


def _widgets_of(node, kind):
    saved = iter(node.get("widgets_values") or ())
    described = kind.INPUT_TYPES()
    values = {}
    for name, (of_type, *options) in (described["required"] | described.get("optional", {})).items():
        if isinstance(of_type, list) or of_type in WIDGETS:
            values[name] = next(saved, None)
            if options and options[0].get("control_after_generate"):
                next(saved, None)
    return values
