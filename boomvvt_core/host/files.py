"""Model files on disk: in ComfyUI's folders, or failing that in the Hugging Face cache."""

import sys
from pathlib import Path

from ..errors import Refusal
from .catalogue import DETECTOR, DINOV2, ESTIMATOR, SAM, ModelFile

# These stay in the Hugging Face cache, so that `keyframes` and `report` can use them with no ComfyUI.
CACHED = (DETECTOR, ESTIMATOR, SAM, DINOV2)
OUR_FOLDERS = {"dwpose": (".onnx",), "sams": (".pth", ".safetensors"), "dinov2": (".safetensors",)}


def register_folders() -> None:
    import folder_paths

    for folder in OUR_FOLDERS:
        folder_paths.add_model_folder_path(folder, str(Path(folder_paths.models_dir) / folder))


def names_in(folder: str) -> list[str]:
    """The files of one of our folders. Other packs share `sams`, so its registered suffixes are not ours to set."""
    import folder_paths

    register_folders()
    found = (folder_paths.recursive_search(path)[0] for path in folder_paths.get_folder_paths(folder))
    return sorted({name for names in found for name in names if name.endswith(OUR_FOLDERS[folder])})


def in_folder(folder: str, name: str) -> Path:
    import folder_paths

    register_folders()
    if path := folder_paths.get_full_path(folder, name):
        return Path(path)
    raise Refusal(f"The model {name} is missing. Put it in ComfyUI's models/{folder} folder.")


def find(file: ModelFile) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    # SAM's file has a name that in a shared folder could be anything.
    if "folder_paths" in sys.modules and file != SAM:
        import folder_paths

        register_folders()
        for name in folder_paths.get_filename_list(file.folder):
            if Path(name).name == file.name:
                return in_folder(file.folder, name)
    cached = try_to_load_from_cache(file.repo, file.path)
    return Path(cached) if isinstance(cached, str) else None


def download(file: ModelFile) -> Path:
    """Resumes after an interruption. Large models go to ComfyUI's folders, where workflows find them too."""
    from huggingface_hub import hf_hub_download

    try:
        if file in CACHED:
            return Path(hf_hub_download(file.repo, file.path))
        import folder_paths

        folders = [Path(path) for path in folder_paths.get_folder_paths(file.folder)]
        folder = next((path for path in folders if path.name == file.folder), folders[0])  # not the legacy unet/
        return Path(hf_hub_download(file.repo, file.path, local_dir=folder / ".download")).replace(folder / file.name)
    except Exception as error:  # the hub's, its HTTP client's and the disk's errors share no base
        raise Refusal(
            f"The model {file.name} is missing, and downloading it failed ({type(error).__name__}). "
            f"Fetch {file.url} and put it in ComfyUI's models/{file.folder} folder."
        ) from error


def work_folder() -> Path:
    """Under the user directory, because ComfyUI empties temp/ whenever another copy of it starts."""
    import folder_paths

    return Path(folder_paths.get_system_user_directory("boomvvt"))
