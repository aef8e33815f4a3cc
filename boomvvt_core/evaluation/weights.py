"""The metrics' weights: from a folder that the user names, or else from their publishers' hubs."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torchvision.models import AlexNet_Weights, SqueezeNet1_1_Weights

from ..errors import UserError


@dataclass(frozen=True)
class Weights:
    name: str  # in the user's folder
    url: str
    megabytes: int  # approximate
    on_hugging_face: tuple[str, str] | None = None  # repository and path; the others are torchvision's

    def __str__(self) -> str:
        return f"{self.name} ({self.megabytes} MB) from {self.url}"


def _hugging_face(name: str, repo: str, path: str, megabytes: int) -> Weights:
    return Weights(name, f"https://huggingface.co/{repo}/resolve/main/{path}", megabytes, (repo, path))


def _torchvision(url: str, megabytes: int) -> Weights:
    return Weights(url.rpartition("/")[2], url, megabytes)


I3D = _hugging_face("i3d.pt", "zhengchong/VFID", "i3d.pt", 50)
RESNEXT = _hugging_face("resnext-101.pth", "zhengchong/VFID", "resnext-101.pth", 400)
LPIPS_BACKBONES = {
    "squeeze": _torchvision(SqueezeNet1_1_Weights.IMAGENET1K_V1.url, 5),
    "alex": _torchvision(AlexNet_Weights.IMAGENET1K_V1.url, 240),
    "vgg": _hugging_face("vgg16.safetensors", "timm/vgg16.tv_in1k", "model.safetensors", 550),
}


def in_folder(needed: list[Weights], folder: Path) -> dict[Weights, Path]:
    if missing := [file for file in needed if not (folder / file.name).is_file()]:
        raise UserError(f"{folder} lacks these weights. Put them there, under these names:\n{listing(missing)}")
    return {file: folder / file.name for file in needed}


def listing(files: list[Weights]) -> str:
    return "\n".join(f"  {file}" for file in files)


def cached(file: Weights) -> Path | None:
    if file.on_hugging_face:
        found = try_to_load_from_cache(*file.on_hugging_face)
        return Path(found) if isinstance(found, str) else None
    return _in_torch_cache(file) if _in_torch_cache(file).is_file() else None


def download(file: Weights) -> Path:
    try:
        if file.on_hugging_face:
            return Path(hf_hub_download(*file.on_hugging_face))
        (path := _in_torch_cache(file)).parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(file.url, str(path), hash_prefix=path.stem.rpartition("-")[2])
        return path
    except Exception as error:  # the hubs', their HTTP clients' and the disk's errors share no base
        raise UserError(
            f"Downloading {file} failed ({type(error).__name__}). Put it in a folder, and name that with --weights."
        ) from error


def described(file: Weights, path: Path) -> str:
    """For a protocol: a file's name does not say which weights it holds."""
    with path.open("rb") as opened:
        return f"{file.name}, SHA-256 {hashlib.file_digest(opened, 'sha256').hexdigest()[:12]}"


def _in_torch_cache(file: Weights) -> Path:
    return Path(torch.hub.get_dir()) / "checkpoints" / file.name
