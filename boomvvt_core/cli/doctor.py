"""boomvvt doctor: what is installed, what is missing, and what will fit. It downloads and changes nothing."""

import importlib
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import psutil
import torch

from ..errors import Refusal
from ..host import catalogue, files, kinds, startup
from ..host.catalogue import ModelFile
from ..kept.store import CAP_VARIABLE, cap_in_bytes, entries_in
from ..pose.onnx_graph import Graph
from ..video.crops import MEGAPIXELS
from ..video.memory import fit_for

OLDEST_COMFYUI = 0, 30


def run(options: Namespace) -> None:
    try:
        root, trouble = startup.require_comfyui(), ""
        startup.add_to_path(root)
    except Refusal as why:
        root, trouble = None, str(why)
    cards = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    sections = {
        "ComfyUI": [_comfyui(root) if root else trouble],
        "GPU": [f"{card.name}, {card.total_memory / 2**30:.0f} GB" for card in cards] or [_no_gpu()],
        "RAM": [f"{psutil.virtual_memory().total / 2**30:.0f} GB"],
        "ONNX": [_onnx(bool(cards))],
        "Size": size_advice(cards[0].total_memory if cards else 0),
        "Kept work": [_kept_work() if root else "None, without a ComfyUI."],
        "Models": [line for file in catalogue.FOR_A_JOB for line in _model(file)],
    }
    for title, lines in sections.items():
        for number, line in enumerate(lines):
            print(f"{'' if number else title:<11}{line}")


def size_advice(vram: int) -> list[str]:
    if not vram:
        return ["Without a GPU, only --models tiny is practical."]
    fit = fit_for(vram, catalogue.VIDEO_MODEL.gigabytes * 1e9)
    if not fit.offloaded:
        advice = "Even the smallest crop, 480x640, is unlikely to fit this card."
    elif fit.offloaded < MEGAPIXELS:
        advice = f"The default of {MEGAPIXELS} megapixels may not fit. Use --megapixels {fit.offloaded}."
    else:
        advice = f"The default of {MEGAPIXELS} megapixels should fit, and so should up to {fit.offloaded}."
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
    remedy = "Check the NVIDIA driver." if torch.version.cuda else "Install a CUDA build of torch."
    return f"None that torch {torch.__version__} can use. {remedy}"


def _onnx(cuda: bool) -> str:
    """From a network that is really loaded: onnxruntime also lists providers whose libraries are missing."""
    try:
        from onnxruntime.datasets import get_example
    except ImportError as error:
        return f"onnxruntime cannot be imported ({error}). Install the pack's requirements.txt."
    return Graph(Path(get_example("sigmoid.onnx")), cuda).status


def _kept_work() -> str:
    size = sum(path.stat().st_size for path in entries_in(files.work_folder()))
    return f"{size / 1e9:.1f} GB in {files.work_folder()}. {CAP_VARIABLE} caps it at {cap_in_bytes() / 1e9:g} GB."


def _model(file: ModelFile) -> Iterator[str]:
    path = files.find(file)
    state = "found" if path else "missing"
    try:
        if path and file.name.endswith(".safetensors"):
            kinds.layers_in(path)
    except Refusal:
        state = "damaged"
    yield f"{state:<8} models/{file.folder}/{file.name}, about {file.gigabytes} GB, {file.licence}"
    yield f"{'':<8} {file.url}"
    if path:
        yield f"{'':<8} {path}"
