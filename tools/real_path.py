"""The main job as a user runs it, on random weights: the README's command, and then the same route's template.

The files have their default names, formats and widths, and go through ComfyUI's own loaders. The result is noise in
the shape of a garment: it shows that the path runs, and nothing of picture quality.
docs/development.md has the command.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from boomvvt_core.geometry import brightest
from boomvvt_core.host import startup
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.server import event, serving, until
from boomvvt_core.models.bernini.spec import BERNINI, LORA_STRENGTHS, SPEED_LORA

TOOLS = Path(__file__).absolute().parent
BOOMVVT = [sys.executable, "-P", "-m", "boomvvt_core"]
NOT_CODE = (
    "models",
    "user",
    "input",
    "output",
    "temp",
    "custom_nodes",
    "extra_model_paths.yaml",
    "venv",
    ".venv",
    ".git",
)
ROUTES = {  # the template, and the same choice as --models, --image-editor and --video-backbone
    "guided": ("Guided try-on", ("default", "qwen", "animate")),
    "bernini": ("Mask-free try-on for shops", ("default", "klein", "bernini")),
    "light": ("Light try-on", ("light", "klein", "bernini")),
}
TWO_DAYS = 2 * 24 * 3600
# What ComfyUI logs, and then carries on, when a file does not fit its network. The starred banner is about templates.
MISFIT = re.compile(
    r"^(?!.*\* ERROR \*).*"
    r"(lora key not loaded(?!.*diff_m)|unet (missing|unexpected)|clip missing|[Mm]issing (clip|VAE)|ERROR).*$",
    re.MULTILINE,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("garment", type=Path)
    parser.add_argument("folder", type=Path, help="to work in: 25 GB on a CPU, and 60 GB on a GPU")
    parser.add_argument("--poses", type=Path, help="in place of DWPose")
    parser.add_argument("--route", choices=list(ROUTES), default="guided")
    parser.add_argument("--category", default="upper")
    parser.add_argument("--steps", type=int, default=0, help="fewer steps of each model, for a CPU")
    parser.add_argument("--quality", choices=["draft", "standard"], default="standard", help="of the video")
    parser.add_argument("--only", choices=["command_line", "workflow"], help="one half, and no comparison")
    options = parser.parse_args()

    depth = "deep" if startup.has_accelerator() else "shallow"
    comfyui = own_comfyui(options.folder.absolute() / "ComfyUI")
    chosen = ROUTES[options.route][1]
    subprocess.run([sys.executable, TOOLS / "random_models.py", comfyui / "models", depth, *chosen], check=True)
    os.environ["COMFYUI_PATH"] = str(comfyui)
    figures: dict[str, Any] = {"route": options.route, "models": depth}
    results = []
    for run in (command_line, workflow):
        if options.only not in (None, run.__name__):
            continue
        start = time.monotonic()
        result, log = run(options, comfyui)
        if misfit := MISFIT.search(log.read_text("utf-8", "replace")):
            sys.exit(f"{log}: {misfit[0]}")
        results.append(result)
        changed = share_that_differs(options.clip, result)
        figures[run.__name__] = {"seconds": round(time.monotonic() - start), "changed": changed, "result": str(result)}
        if not 0.01 < changed < 0.8:
            sys.exit(f"{result} differs from the clip in {changed:.0%} of its pixels, which is not a garment's share.")
    if not options.only:
        figures["the_two_differ"] = share_that_differs(*results)
    print(json.dumps(figures))
    if figures.get("the_two_differ", 0) > 0.01:
        sys.exit("The command line and the workflow gave different videos.")


def own_comfyui(folder: Path) -> Path:
    """A copy of the code, so that no random file ever lies among the user's models."""
    source = startup.require_comfyui()
    if (folder / "models").exists() and not (folder / "random-weights").exists():
        sys.exit(f"{folder} has models of its own. Name an empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "random-weights").touch()
    shutil.copytree(source, folder, ignore=lambda at, _: NOT_CODE if Path(at) == source else (), dirs_exist_ok=True)
    return folder


def has_few_steps(options: argparse.Namespace, route: str) -> bool:
    """Whether Bernini-R takes too few for the template, which has no speed LoRA."""
    is_draft_of_14b = route == "bernini" and options.quality == "draft"
    return options.route == route and (options.steps < BERNINI.fewest_steps if options.steps else is_draft_of_14b)


def command_line(options: argparse.Namespace, comfyui: Path) -> tuple[Path, Path]:
    result = comfyui.parent / f"{options.route}.mp4"
    log = comfyui.parent / f"{options.route}.log"
    command = [*BOOMVVT, "try-on", options.clip, options.garment, "--category", options.category, "-o", result]
    command += ["--yes", "--allow-cpu", f"--steps={options.steps}", f"--image-steps={options.steps}"]
    command += [f"--quality={options.quality}", "--retries=0"]  # noise is like no photo
    preset, editor, backbone = ROUTES[options.route][1]
    command += [f"--models={preset}", f"--image-editor={editor}", f"--video-backbone={backbone}"]
    if has_few_steps(options, "light"):
        command.append("--distillation-merged")
    if options.poses:
        command += ["--poses", options.poses]
    with log.open("w") as output:
        if subprocess.run(command, stdout=output, stderr=output).returncode:
            sys.exit(f"The command failed. See {log}.")
    return result, log


def workflow(options: argparse.Namespace, comfyui: Path) -> tuple[Path, Path]:
    for folder in ("input", "custom_nodes"):
        (comfyui / folder).mkdir(exist_ok=True)
    clip = Path(shutil.copy(options.clip, comfyui / "input"))
    garment = Path(shutil.copy(options.garment, comfyui / "input"))
    prompt = json.loads((startup.PACK / "workflows" / "api" / f"{ROUTES[options.route][0]}.json").read_bytes())
    number_of = {node["class_type"]: number for number, node in prompt.items()}
    node_of = {kind: prompt[number] for kind, number in number_of.items()}
    node_of["LoadVideo"]["inputs"]["file"] = clip.name
    node_of["LoadImage"]["inputs"]["image"] = garment.name
    node_of["BoomVVTGarmentRegion"]["inputs"]["category"] = options.category
    node_of["BoomVVTKeyframes"]["inputs"]["category"] = options.category
    node_of["BoomVVTVideoSampler"]["inputs"] |= {"steps": options.steps, "quality": options.quality}
    node_of["BoomVVTKeyframeTryOn"]["inputs"] |= {"steps": options.steps, "retries": 0}
    sampler = node_of["BoomVVTVideoSampler"]["inputs"]
    sampler["distillation_merged"] = has_few_steps(options, "light")
    if has_few_steps(options, "bernini"):
        for socket, strength in zip(("model", "low_noise_model"), LORA_STRENGTHS, strict=True):
            inputs = {"model": sampler[socket], "lora_name": SPEED_LORA.name, "strength_model": strength}
            prompt[socket] = {"class_type": "LoraLoaderModelOnly", "inputs": inputs}
            sampler[socket] = [socket, 0]
    if options.poses:
        shutil.copy(options.poses, clip.with_suffix(".json"))
        shutil.copy(startup.PACK / "tests" / "support" / "poses_from_file.py", comfyui / "custom_nodes")
        node_of["BoomVVTDWPose"].update(class_type="PosesFromFile", inputs={"video": [number_of["LoadVideo"], 0]})
    with serving([*BOOMVVT, "serve"], comfyui) as server:
        job = server.submit(prompt)
        ended = until(lambda: server.get(f"/history/{job}").get(job), TWO_DAYS, every=5)
        if error := event(ended, "execution_error"):
            sys.exit(f"The workflow failed in {error['node_type']}: {error['exception_message']}")
        return server.saved(ended, number_of["SaveVideo"])[0], comfyui / "server.log"


def share_that_differs(first: Path, second: Path) -> float:
    """Of the pixels, by more than an encoder would change them."""
    pairs = zip(open_clip(str(first)).frames(), open_clip(str(second)).frames(), strict=True)
    return round(float(np.mean([(brightest(cv2.absdiff(a, b)) > 20).mean() for a, b in pairs])), 4)


if __name__ == "__main__":
    main()
