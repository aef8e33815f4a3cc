"""Rebuild workflows/ in a running ComfyUI's own page: `python tools/make_workflows.py [URL]`."""

import json
import shutil
import sys
import uuid
from pathlib import Path

from playwright.sync_api import sync_playwright
from thumbnails import thumbnail
from workflow_graphs import WORKFLOWS

TOOLS = Path(__file__).parent
FOLDER = TOOLS.parent / "workflows"


def main(url: str = "http://127.0.0.1:8188") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page()
        page.goto(url)
        page.wait_for_function("!!window.app?.graph && !!window.LiteGraph?.registered_node_types.BoomVVTKeyframes")
        page.wait_for_timeout(3000)  # for the page to finish loading its own default workflow
        for name, groups in WORKFLOWS.items():
            workflow, prompt = page.evaluate((TOOLS / "lay_out.js").read_text(), groups)
            workflow["id"] = str(uuid.uuid5(uuid.NAMESPACE_OID, name))
            (FOLDER / f"{name}.json").write_text(json.dumps(workflow, indent=1) + "\n")
            (FOLDER / "api" / f"{name}.json").write_text(json.dumps(prompt, indent=1) + "\n")
            thumbnail(name).save(FOLDER / f"{name}.jpg", quality=85)


if __name__ == "__main__":
    main(*sys.argv[1:])
