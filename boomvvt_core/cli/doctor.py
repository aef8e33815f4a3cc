"""boomvvt doctor: what is installed, what is missing, and what will fit. It downloads and changes nothing."""

import importlib
import os
import shutil
from argparse import Namespace
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import psutil
import torch

from ..cache.disk import CAP_VARIABLE, cap_in_bytes, entries_in
from ..config import DEFAULTS
from ..disk_space import nearest_existing
from ..errors import UserError
from ..host import kernel_choices, model_files, model_spec, startup
from ..host.model_files import ModelFile
from ..messages import listed
from ..models.fit import GIB, Machine, Needs
from ..models.wan_animate.memory import fit_for
from ..models.wan_animate.spec import VIDEO_MODEL
from ..pose.onnx_graph import OPENCV, open_graph, remedy, status_of
from .set_advice import set_advice

OLDEST_COMFYUI = 0, 30


def run(options: Namespace) -> None:
    try:
        root = startup.require_comfyui()
        startup.add_to_path()
        comfyui = _comfyui(root)
    except UserError as why:
        root = None
        comfyui = str(why)
        os.environ.pop("COMFYUI_PATH", None)  # a wrong one, which would stop the search for models too
    cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    vram = cards[0].total_memory if cards else 0
    nominal = GIB * round(vram / GIB)  # a card keeps a little back, which RESERVED allows for
    machine = Machine(nominal, psutil.virtual_memory().total, shutil.disk_usage(_models_folder(root)).free)
    needs = Needs.of(options.models, image_editor=options.image_editor, video_backbone=options.video_backbone)
    sections = {
        "ComfyUI": [comfyui],
        "GPU": [f"{card.name}, {card.total_memory / 2**30:.0f} GB" for card in cards] or [_no_gpu()],
        "RAM": [f"{machine.ram / 2**30:.0f} GB"],
        "ONNX": [_onnx()],
        "Sets": set_advice(machine),
        "Size": size_advice(vram) if vram and VIDEO_MODEL in needs.files else [],
        "Cache": [_cache()],
        "Models": [line for file in needs.files for line in _model(file)],
        "Hooks": _hooks() if root else ["Not checked, without a ComfyUI."],
        "Kernels": _kernels(),
    }
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            print(f"{'' if number else title:<11}{line}")


def size_advice(vram: int) -> list[str]:
    """For Wan-Animate."""
    fit = fit_for(vram, VIDEO_MODEL.gigabytes * 1e9)
    if not fit.offloaded:
        advice = "Even the smallest crop, 480x640, is unlikely to fit this card."
    elif fit.offloaded < DEFAULTS.megapixels:
        advice = f"The default of {DEFAULTS.megapixels} megapixels may not fit. Use --megapixels {fit.offloaded}."
    else:
        advice = f"The default of {DEFAULTS.megapixels} megapixels should fit, and so should up to {fit.offloaded}."
    if fit.resident:
        weights = f"Up to {fit.resident}, the video model stays on the card. Above that, part is streamed from RAM."
    else:
        weights = "Part of the video model is streamed from RAM, which is slower."
    return [advice, weights, "These are estimates from ComfyUI's memory formula, not measurements."]


def _comfyui(root: Path) -> str:
    known = (root / "comfyui_version.py").is_file()
    number = importlib.import_module("comfyui_version").__version__ if known else "0.0"
    if tuple(map(int, number.split(".")[:2])) < OLDEST_COMFYUI:
        return f"{number if known else 'An old version'} in {root}. Update it: the pack needs 0.30 or newer."
    return f"{number} in {root}"


def _no_gpu() -> str:
    if startup.has_accelerator():
        return f"{torch.accelerator.current_accelerator()}, which the pack has not been tried on."
    return startup.no_gpu()


def _onnx() -> str:
    """From a network that is really loaded: onnxruntime also lists providers whose libraries are missing."""
    if not find_spec("onnxruntime"):
        return status_of(OPENCV, is_slow=True)
    try:
        from onnxruntime.datasets import get_example
    except ImportError as error:
        return f"onnxruntime cannot be imported ({error}). {remedy()}"
    device = "xpu" if torch.xpu.is_available() else startup.helper_device().type
    return open_graph(Path(get_example("sigmoid.onnx")), device).status


def _hooks() -> list[str]:
    try:
        startup.start()
        from ..models.wan_animate.self_check import Hook, fault_in
    except (UserError, ImportError) as why:
        return [f"Not checked. {why}"]
    faults = {hook: fault_in(hook) for hook in Hook}
    return [
        f"{'failed':<8} {hook}: {fault.reason}" if fault else f"{'works':<8} {hook}" for hook, fault in faults.items()
    ]


def _kernels() -> list[str]:
    choices = kernel_choices.remembered()
    if not choices:
        return ["None have been chosen yet. The first job on a GPU does that, unless `autotune` is off."]
    lines = []
    for choice in choices:
        lines += [choice.summary, f"{'':<8} with {choice.software}", *_trials(choice)]
    return [*lines, f"To have them chosen again, delete {kernel_choices.folder()}"]


def _trials(choice: kernel_choices.Choice) -> Iterator[str]:
    if choice.plain_seconds is not None:
        yield f"{'':<8} the plain kernels: {1000 * choice.plain_seconds:.1f} ms"
    for trial in choice.trials:
        state = "used" if trial.kernel in choice.kernels else "dropped" if trial.fault else "unused"
        found = [] if trial.seconds is None else [f"{1000 * trial.seconds:.1f} ms"]
        if trial.error is not None:
            found.append(f"{trial.error:.2f} of the error allowed")
        yield f"{state:<8} {trial.kernel}: {listed(filter(None, [*found, trial.fault]))}"


def _models_folder(root: Path | None) -> Path:
    return nearest_existing(model_files.download_folder(VIDEO_MODEL)) if root else Path.cwd()


def _cache() -> str:
    folder = startup.cache_folder()
    size = sum(path.stat().st_size for path in entries_in(folder))
    return f"{size / 1e9:.1f} GB in {folder}. {CAP_VARIABLE} caps it at {cap_in_bytes() / 1e9:g} GB."


def _model(file: ModelFile) -> Iterator[str]:
    path = model_files.find(file)
    state = "found" if path else "missing"
    try:
        if path and file.name.endswith(".safetensors"):
            model_spec.layers_in(path)
    except UserError:
        state = "damaged"
    yield f"{state:<8} {file.place}, about {file.gigabytes} GB, {file.licence}"
    yield f"{'':<8} {file.url}"
    if path:
        yield f"{'':<8} {path}"
