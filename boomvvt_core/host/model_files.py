"""Published model files, and finding them: in ComfyUI's folders, or failing that in the Hugging Face cache."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import UserError
from . import startup

APACHE = "Apache-2.0"
OUR_FOLDERS = {
    "dwpose": (".onnx",),
    "sams": (".pth", ".safetensors"),
    "sam2": (".safetensors",),
    "dinov2": (".safetensors",),
}


@dataclass(frozen=True)
class ModelFile:
    folder: str  # under ComfyUI's models/
    repo: str
    path: str
    gigabytes: float  # approximate
    licence: str = APACHE

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def local_name(self) -> str:
        """In ComfyUI's folders, where a bare model.safetensors could be anything."""
        return f"{PurePosixPath(self.repo).name}.safetensors" if self.name == "model.safetensors" else self.name

    @property
    def place(self) -> str:
        return f"models/{self.folder}/{self.local_name}"

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repo}/resolve/main/{self.path}"


DETECTOR = ModelFile("dwpose", "yzd-v/DWPose", "yolox_l.onnx", 0.2)
ESTIMATOR = ModelFile("dwpose", "yzd-v/DWPose", "dw-ll_ucoco_384.onnx", 0.1)
SAM = ModelFile("sams", "facebook/sam-vit-base", "model.safetensors", 0.4)
TRACKER = ModelFile("sam2", "facebook/sam2.1-hiera-tiny", "model.safetensors", 0.2)
DINOV2 = ModelFile("dinov2", "facebook/dinov2-small", "model.safetensors", 0.1)
# Small, and downloaded to the Hugging Face cache, so that `keyframes` and `report` can use them with no ComfyUI.
HELPERS = (DETECTOR, ESTIMATOR, SAM, TRACKER, DINOV2)

Consent = Callable[[list[ModelFile]], bool]  # whether these may be downloaded


def repackaged(repo: str, folder: str, name: str, gigabytes: float) -> ModelFile:
    return ModelFile(folder, f"Comfy-Org/{repo}", f"split_files/{folder}/{name}.safetensors", gigabytes)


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
    raise UserError(f"The model {name} is missing. Put it in ComfyUI's models/{folder} folder.")


def find(file: ModelFile) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    # Other packs share SAM's folder, so there its published name could be anything.
    for name in dict.fromkeys([file.local_name] if file == SAM else [file.local_name, file.name]):
        if path := _in_comfyui(file.folder, name):
            return path
    cached = try_to_load_from_cache(file.repo, file.path)
    return Path(cached) if isinstance(cached, str) else None


def _in_comfyui(folder: str, name: str) -> Path | None:
    if not startup.add_to_path():
        base = startup.base_directory()
        return next((base / "models" / folder).rglob(name), None) if base else None
    import folder_paths

    # Not core's list for ours: it is cached, and holds only the suffixes that another pack has registered.
    present = names_in(folder) if folder in OUR_FOLDERS else folder_paths.get_filename_list(folder)
    return next((in_folder(folder, each) for each in present if Path(each).name == name), None)


def only_helpers(missing: list[ModelFile]) -> bool:
    return set(missing) <= set(HELPERS)


def obtain(needed: Iterable[ModelFile], consent: Consent = only_helpers) -> dict[ModelFile, Path]:
    found = {file: find(file) for file in needed}
    missing = [file for file, path in found.items() if path is None]
    if missing and not consent(missing):
        raise UserError(
            f"{listing(missing)}\nNothing was downloaded. Pass --yes to download them (in Python, download=True), "
            "or put them in those folders of ComfyUI."
        )
    return {file: path or download(file) for file, path in found.items()}


def path_of(file: ModelFile) -> Path:
    return obtain([file])[file]


def listing(missing: list[ModelFile]) -> str:
    rows = [f"  {file.gigabytes:5.1f} GB  {file.licence}  {_where(file)}  {file.url}" for file in missing]
    return "\n".join([f"These models are missing (about {sum(file.gigabytes for file in missing):.1f} GB):", *rows])


def _where(file: ModelFile) -> str:
    return f"models/{file.folder}" if file.local_name == file.name else f"as {file.place}"


def download_folder(file: ModelFile) -> Path:
    import folder_paths

    folders = [Path(path) for path in folder_paths.get_folder_paths(file.folder)]
    return next((path for path in folders if path.name == file.folder), folders[0])  # not the legacy unet/


def download(file: ModelFile) -> Path:
    """Resumes after an interruption. Large models go to ComfyUI's folders, where workflows find them too."""
    from huggingface_hub import hf_hub_download

    try:
        if file in HELPERS:
            return Path(hf_hub_download(file.repo, file.path))
        folder = download_folder(file)
        return Path(hf_hub_download(file.repo, file.path, local_dir=folder / ".download")).replace(folder / file.name)
    except Exception as error:  # the hub's, its HTTP client's and the disk's errors share no base
        raise UserError(
            f"The model {file.local_name} is missing, and downloading it failed ({type(error).__name__}). "
            f"Fetch {file.url} and save it as {file.place} in ComfyUI."
        ) from error
