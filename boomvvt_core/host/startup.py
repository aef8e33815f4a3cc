"""Finding a ComfyUI and making it importable, for programs that do not run inside one."""

import importlib
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..errors import UserError

PACK = Path(__file__).absolute().parents[2]
HELPER_MEMORY = 3 * 2**30  # DWPose's or the tracker's, in batches


def is_comfyui(folder: Path) -> bool:
    return (folder / "comfy" / "sd.py").is_file()


def find_comfyui() -> Path | None:
    if named := os.environ.get("COMFYUI_PATH"):
        if not is_comfyui(Path(named)):
            raise UserError(f"COMFYUI_PATH is {named}, which is not a ComfyUI. Name the folder that holds its main.py.")
        return Path(named).absolute()
    if (base := base_directory()) and is_comfyui(base):
        return base
    importable = find_spec("folder_paths")  # as it is in the portable build's Python
    return Path(importable.origin).parent if importable and importable.origin else None


def base_directory() -> Path | None:
    """Round the custom_nodes that holds the pack. ComfyUI Desktop has its models there, apart from its code."""
    return PACK.parents[1] if PACK.parent.name == "custom_nodes" else None


def require_comfyui() -> Path:
    if root := find_comfyui():
        return root
    raise UserError(
        "No ComfyUI was found. Set COMFYUI_PATH to the folder of its main.py, "
        "or use `python run.py`, which fetches one."
    )


def add_to_path() -> bool:
    """Enough to look up model files, and cheap: it does not import torch. Returns whether there is a ComfyUI."""
    if "folder_paths" in sys.modules:
        return True
    root = find_comfyui()
    if root is None:
        return False
    sys.path.insert(0, str(root))
    base = base_directory()
    if base and not is_comfyui(base) and (base / "models").is_dir():
        importlib.import_module("comfy.cli_args").args.base_directory = str(base)
    importlib.import_module("folder_paths")
    if (extra := root / "extra_model_paths.yaml").is_file():
        importlib.import_module("utils.extra_config").load_extra_path_config(str(extra))
    return True


def cache_folder() -> Path:
    """Under the user directory, because ComfyUI empties temp/ whenever another copy of it starts."""
    if not add_to_path():
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "boomvvt"
    import folder_paths

    return Path(folder_paths.get_system_user_directory("boomvvt"))


def config_folder() -> Path:
    """For what is found out once, and holds for every ComfyUI of this user."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "boomvvt"


def has_accelerator() -> bool:
    import torch

    return torch.cuda.is_available() or torch.backends.mps.is_available() or torch.xpu.is_available()


def no_gpu() -> str:
    import torch

    remedy = "Check the NVIDIA driver." if torch.version.cuda else "Install a build of torch for your card."
    return f"There is no GPU that torch {torch.__version__} can use. {remedy}"


def require_gpu(missing_models: str = "") -> None:
    if not has_accelerator():
        raise UserError(
            f"{no_gpu()} On a CPU the full-size models take days, so nothing was downloaded or started. "
            f"Try `--models tiny`, or insist with --allow-cpu.\n{missing_models}".strip()
        )


def is_started() -> bool:
    return "comfy.model_management" in sys.modules


def helper_device(room: int = HELPER_MEMORY) -> Any:
    """A torch device with that many bytes free, for a network that ComfyUI does not manage."""
    import torch

    if not is_started():
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    import comfy.model_management

    device = comfy.model_management.get_torch_device()
    comfy.model_management.free_memory(room, device)
    return device


def start(cpu: bool = False, dynamic_vram: bool = False) -> None:
    """Call before importing a module that imports ComfyUI. Inside a running ComfyUI it does nothing.

    Dynamic VRAM is how ComfyUI's server streams large weights. A program that only imports `comfy` does not get it.
    """
    if is_started():
        return
    root = require_comfyui()
    add_to_path()
    try:
        import comfy.cli_args

        comfy.cli_args.args.cpu = cpu or not has_accelerator()  # read once, when model_management is imported
        comfy.cli_args.args.use_pytorch_cross_attention |= comfy.cli_args.args.cpu  # core's choice there is slower
        if dynamic_vram and not comfy.cli_args.args.cpu:
            _start_dynamic_vram()
        import comfy.sample
        import comfy.sd
    except ImportError as error:
        raise UserError(
            f"ComfyUI cannot start: {error}. Install its packages: pip install -r {root / 'requirements.txt'}"
        ) from error


def _start_dynamic_vram() -> None:
    """The steps and the conditions of ComfyUI's main.py. Where they fail, its older loading stays, as it does there."""
    from comfy_aimdo import control

    control.init(nvml_pressure=True)  # before ComfyUI imports the bindings, which look for the library once
    import comfy.memory_management
    import comfy.model_management as management
    import comfy.model_patcher

    supported = management.is_nvidia() and not management.is_wsl() and management.torch_version_numeric >= (2, 8)
    if supported and control.init_devices([management.get_torch_device().index]):
        control.set_log_warning()
        comfy.model_patcher.CoreModelPatcher = comfy.model_patcher.ModelPatcherDynamic
        comfy.memory_management.aimdo_enabled = True
