"""boomvvt serve: ComfyUI with this pack, on loopback."""

import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import UserError
from ..host import startup
from ..miniature import workflows
from ..models.tiny.parts import SWITCH
from .terminal import say

PACK_FOLDERS = ("boomvvt_core", "nodes", "web", "workflows", "subgraphs")


def run(options: Namespace) -> None:
    root = startup.require_comfyui()
    tiny = options.models == "tiny"
    if not (startup.PACK / "nodes" / "sockets.py").is_file():
        raise UserError("This installation has the command line but not the nodes. Clone the repository to serve them.")
    base = (options.base_directory or root).absolute()
    command = [sys.executable, "main.py", "--listen=127.0.0.1", f"--port={options.port}", _offline_flag(root)]
    if options.base_directory:
        for folder in ("custom_nodes", "user"):
            (base / folder).mkdir(parents=True, exist_ok=True)
        command += [f"--base-directory={base}", f"--database-url=sqlite:///{base / 'user' / 'comfyui.db'}"]
    if tiny or not startup.has_accelerator():
        command += ["--cpu", "--use-pytorch-cross-attention"]
    with TemporaryDirectory() as scratch:
        folders = {"custom_nodes": _copy_pack(base, Path(scratch) / "custom_nodes")}
        if tiny:
            folders["loras"] = Path(scratch) / "loras"
            folders["loras"].mkdir()
            workflows.write_stand_ins(folders["loras"])
            _write_miniature_workflows(base / "user" / "default" / "workflows" / "BooM-VVT miniature")
        config = Path(scratch) / "paths.yaml"
        config.write_text(json.dumps({"boomvvt": {name: str(path) for name, path in folders.items()}}))
        environment = os.environ | ({SWITCH: "1"} if tiny else {})
        say(f"Starting ComfyUI at http://127.0.0.1:{options.port}")
        ended = subprocess.run(
            [*command, "--extra-model-paths-config", config], cwd=root, env=environment, stdout=sys.stderr
        )
    if ended.returncode:
        raise UserError("ComfyUI stopped with an error. Its own message is above.")


def _offline_flag(root: Path) -> str:
    """Newer ComfyUI has another name for it."""
    return "--offline" if b'"--offline"' in (root / "comfy" / "cli_args.py").read_bytes() else "--disable-api-nodes"


def _copy_pack(base: Path, custom_nodes: Path) -> Path:
    """Nothing is added to the user's own custom_nodes. A link would need Developer Mode on Windows."""
    custom_nodes.mkdir()
    if not any(entry.resolve() == startup.PACK.resolve() for entry in (base / "custom_nodes").iterdir()):
        for folder in PACK_FOLDERS:
            shutil.copytree(startup.PACK / folder, custom_nodes / "BooM-VVT" / folder)
        shutil.copy(startup.PACK / "__init__.py", custom_nodes / "BooM-VVT")
    return custom_nodes


def _write_miniature_workflows(folder: Path) -> None:
    """One that is already there may have been edited, and is left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for shipped in (startup.PACK / "workflows").glob("*.json"):
        if not (folder / shipped.name).exists():
            swapped = workflows.with_miniature_loaders(json.loads(shipped.read_bytes()))
            (folder / shipped.name).write_text(json.dumps(swapped))
    say(f"Open the workflows in the folder '{folder.name}' of the Workflows panel.")
