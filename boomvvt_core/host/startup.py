"""Finding a ComfyUI and making it importable, for programs that do not run inside one."""

import importlib
import os
import sys
from pathlib import Path

from ..errors import Refusal

PACK = Path(__file__).absolute().parents[2]


def find_comfyui() -> Path | None:
    if named := os.environ.get("COMFYUI_PATH"):
        if not (Path(named) / "comfy" / "sd.py").is_file():
            raise Refusal(f"COMFYUI_PATH is {named}, which is not a ComfyUI. Name the folder that holds its main.py.")
        return Path(named).absolute()
    return PACK.parents[1] if PACK.parent.name == "custom_nodes" else None


def require_comfyui() -> Path:
    if root := find_comfyui():
        return root
    raise Refusal("No ComfyUI was found. Set COMFYUI_PATH to one, or use `python run.py`, which fetches its own.")


def add_to_path(root: Path) -> None:
    """Enough to look up model files. Cheap: it does not import torch."""
    if str(root) in sys.path:
        return
    sys.path.insert(0, str(root))
    importlib.import_module("folder_paths")
    if (extra := root / "extra_model_paths.yaml").is_file():
        importlib.import_module("utils.extra_config").load_extra_path_config(str(extra))


def has_accelerator() -> bool:
    import torch

    return torch.accelerator.is_available()


def start(cpu: bool = False, dynamic_vram: bool = False) -> None:
    """Call before importing any other module of this package that imports ComfyUI.

    Dynamic VRAM is how ComfyUI's server streams large weights. A program that only imports `comfy` does not get it.
    """
    root = require_comfyui()
    add_to_path(root)
    try:
        import comfy.cli_args

        comfy.cli_args.args.cpu = cpu or not has_accelerator()  # read once, when model_management is imported
        comfy.cli_args.args.use_pytorch_cross_attention |= comfy.cli_args.args.cpu  # core's choice there is slower
        if dynamic_vram and not comfy.cli_args.args.cpu:
            _start_dynamic_vram()
        import comfy.sample
        import comfy.sd
    except ImportError as error:
        raise Refusal(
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
