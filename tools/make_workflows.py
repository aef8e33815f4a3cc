"""Rebuild workflows/ and subgraphs/ in a running ComfyUI's own page: `python tools/make_workflows.py [URL]`."""

import json
import re
import shutil
import sys
import uuid
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright
from thumbnails import thumbnail
from workflow_graphs import APP, BLUEPRINT, CARDS, FIRST, ONE_SCREEN, WORKFLOWS

TOOLS = Path(__file__).parent
FOLDER = TOOLS.parent / "workflows"
UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
Json = dict[str, Any]


def main(url: str = "http://127.0.0.1:8188") -> None:
    described = {FIRST: ONE_SCREEN} | {name: {"groups": groups} for name, groups in WORKFLOWS.items()}
    workflows = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(url)
        page.wait_for_function("!!window.app?.extensionManager?.workflow?.activeWorkflow", timeout=120_000)
        page.wait_for_timeout(3000)  # for the page to finish loading its own default workflow
        for name, description in described.items():
            workflows[name], prompt = page.evaluate((TOOLS / "lay_out.js").read_text(), description)
            write(FOLDER / "api" / f"{name}.json", prompt)
    workflows[APP] = as_app(workflows[FIRST])
    for name, workflow in workflows.items():
        write(FOLDER / ("" if name in CARDS else "more") / f"{name}.json", workflow)
    for name, purpose in CARDS.items():
        thumbnail(name, purpose).save(FOLDER / f"{name}.jpg", quality=85)
    write(TOOLS.parent / "subgraphs" / f"{BLUEPRINT}.json", as_blueprint(workflows[FIRST]))


def by_type(workflow: Json) -> Json:
    """The subgraph's node is `host`."""
    (subgraph,) = workflow["definitions"]["subgraphs"]
    return {"host" if node["type"] == subgraph["id"] else node["type"]: node for node in workflow["nodes"]}


def as_app(workflow: Json) -> Json:
    nodes = by_type(workflow)
    inputs = [[nodes["LoadVideo"]["id"], "file"], [nodes["LoadImage"]["id"], "image"]]
    inputs += [[nodes["host"]["id"], name] for name in ("category", "quality", "seed", "description")]
    inputs.append([nodes["BoomVVTReview"]["id"], "review"])
    form = {"inputs": inputs, "outputs": [nodes["SaveVideo"]["id"]]}
    return workflow | {"extra": workflow["extra"] | {"linearMode": True, "linearData": form}}


def as_blueprint(workflow: Json) -> Json:
    host = by_type(workflow)["host"]
    inputs = [each | {"link": None} for each in host["inputs"]]
    outputs = [each | {"links": []} for each in host["outputs"]]
    return workflow | {"nodes": [host | {"inputs": inputs, "outputs": outputs}], "links": [], "extra": {}}


def write(path: Path, content: Json) -> None:
    """With the page's random ids made from the file's name, so that a file changes only when its graph does."""
    ids: dict[str, str] = {}

    def steady(found: re.Match[str]) -> str:
        return ids.setdefault(found[0], str(uuid.uuid5(uuid.NAMESPACE_OID, f"{path.stem}{len(ids) or ''}")))

    path.parent.mkdir(exist_ok=True)
    path.write_text(re.sub(UUID, steady, json.dumps(content, indent=1)) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
