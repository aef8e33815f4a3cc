"""boomvvt serve: ComfyUI with this pack, on loopback."""

import json
import os
import shutil
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import Refusal
from ..host import startup
from ..host.miniature_files import file_of
from ..miniature import workflows
from .terminal import say


def run(options: Namespace) -> None:
    root, tiny = startup.require_comfyui(), options.models == "tiny"
    if not (startup.PACK / "nodes" / "sockets.py").is_file():
        raise Refusal("This installation has the command line but not the nodes. Clone the repository to serve them.")
    base = (options.base_directory or root).absolute()
    command = [sys.executable, "main.py", "--listen=127.0.0.1", f"--port={options.port}", "--disable-api-nodes"]
    if options.base_directory:
        for folder in ("custom_nodes", "user"):
            (base / folder).mkdir(parents=True, exist_ok=True)
        command += [f"--base-directory={base}", f"--database-url=sqlite:///{base / 'user' / 'comfyui.db'}"]
    if tiny or not startup.has_accelerator():
        command += ["--cpu", "--use-pytorch-cross-attention"]
    with TemporaryDirectory() as scratch:
        folders = {"custom_nodes": _link_pack(base, Path(scratch) / "custom_nodes")}
        if tiny:
            folders["loras"] = _write_miniature_loras(Path(scratch) / "loras")
            _write_miniature_workflows(base / "user" / "default" / "workflows" / "BooM-VVT miniature")
        config = Path(scratch) / "paths.yaml"
        config.write_text(json.dumps({"boomvvt": {name: str(path) for name, path in folders.items()}}))
        environment = os.environ | ({workflows.SWITCH: "1"} if tiny else {})
        say(f"Starting ComfyUI at http://127.0.0.1:{options.port}")
        ended = subprocess.run(
            [*command, "--extra-model-paths-config", config], cwd=root, env=environment, stdout=sys.stderr
        )
    if ended.returncode:
        raise Refusal("ComfyUI stopped with an error. Its own message is above.")


def _link_pack(base: Path, custom_nodes: Path) -> Path:
    """Nothing is added to the user's own custom_nodes."""
    custom_nodes.mkdir()
    if not any(entry.resolve() == startup.PACK.resolve() for entry in (base / "custom_nodes").iterdir()):
        try:
            (custom_nodes / "BooM-VVT").symlink_to(startup.PACK, target_is_directory=True)
        except OSError as error:
            raise Refusal(
                f"Cannot link the pack into ComfyUI ({error.strerror}). On Windows, turn on Developer Mode, "
                "or clone the pack into ComfyUI's custom_nodes folder."
            ) from None
    return custom_nodes


def _write_miniature_loras(folder: Path) -> Path:
    from safetensors.torch import save_file

    startup.start(cpu=True)
    from ..host import miniature

    folder.mkdir()
    for name, model in workflows.SPEED_LORAS.items():
        save_file(miniature.speed_lora(model), folder / workflows.stand_in(name))
    for name, part in workflows.TRAINED_LORAS.items():
        shutil.copy(file_of(part), folder / workflows.stand_in(name))
    return folder


def _write_miniature_workflows(folder: Path) -> None:
    """One that is already there may have been edited, and is left alone."""
    folder.mkdir(parents=True, exist_ok=True)
    for shipped in (startup.PACK / "workflows").glob("*.json"):
        if not (folder / shipped.name).exists():
            swapped = workflows.with_miniature_loaders(json.loads(shipped.read_bytes()))
            (folder / shipped.name).write_text(json.dumps(swapped))
    say(f"Open the workflows in the folder '{folder.name}' of the Workflows panel.")
