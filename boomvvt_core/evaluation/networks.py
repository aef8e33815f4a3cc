"""The metrics' networks. Every weight comes from the file, so none is ever left random."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from cdfvd.third_party.i3d.pytorch_i3d import InceptionI3d
from safetensors.torch import load_file
from torch import nn
from torchmetrics.functional.image.lpips import _LPIPS  # the public class can only download its own backbone
from torchvision.models.resnet import Bottleneck, ResNet

from ..errors import UserError
from ..geometry import Array

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_i3d(path: Path) -> InceptionI3d:
    network = InceptionI3d(400)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm3d):
            layer.eps = 1e-3  # as in piergiaj/pytorch-i3d and the VFID toolkit; cd-fvd's copy has 1e-5
    with _reading(path, "I3D for Kinetics-400") as weights:
        return _ready(network, weights)


def load_resnext(path: Path) -> nn.Module:
    with _reading(path, "3D ResNeXt-101 for Kinetics-400") as weights:
        named = {key.removeprefix("module."): value for key, value in weights.get("state_dict", weights).items()}
        return _ready(resnext_3d(), {key: value for key, value in named.items() if not key.startswith("fc.")})


def load_lpips(path: Path, backbone: Any) -> nn.Module:
    network = _LPIPS(net=backbone, pnet_rand=True)  # with the learned linear layers, which torchmetrics carries
    with _reading(path, f"LPIPS's {backbone} backbone") as weights:
        in_torchvision = {key: re.sub(r"^slice(\d|s\.\d)", "features", key) for key in network.net.state_dict()}
        _ready(network.net, {key: weights[name] for key, name in in_torchvision.items()})
    return network.to(DEVICE)


def resnext_3d() -> nn.Module:
    """Hara et al.'s network, which no kept library has. It is torchvision's ResNeXt with time as a third axis."""
    network = ResNet(Bottleneck, [3, 4, 23, 3], groups=32, width_per_group=4)
    for name, flat in list(network.named_modules()):
        if isinstance(flat, nn.Conv2d):
            side = flat.kernel_size[0]
            stride = flat.stride[0]
            strides = (1 if name == "conv1" else stride), stride, stride
            layer = nn.Conv3d(flat.in_channels, flat.out_channels, side, strides, side // 2, 1, flat.groups, bias=False)
            network.set_submodule(name, layer)
        elif isinstance(flat, nn.BatchNorm2d):
            network.set_submodule(name, nn.BatchNorm3d(flat.num_features))
    network.maxpool = nn.MaxPool3d(3, 2, 1)
    network.avgpool = nn.AdaptiveAvgPool3d(1)
    network.fc = nn.Identity()
    return network


def as_tensor(picture: Array) -> torch.Tensor:
    """[1, 3, H, W] in 0..1."""
    return torch.tensor(picture, device=DEVICE).movedim(2, 0)[None] / 255


@contextmanager
def exactly() -> Iterator[None]:
    """By default a card convolves in TF32, whose 10 bits are too few for SSIM's variances."""
    with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


def _ready(network: nn.Module, weights: dict[str, torch.Tensor]) -> nn.Module:
    network.load_state_dict(weights)
    return network.to(DEVICE).eval()


@contextmanager
def _reading(path: Path, what: str) -> Iterator[Any]:
    try:
        yield load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise anything
        raise UserError(
            f"{path} does not hold the weights of {what}, whole and as plain tensors. Fetch it again."
        ) from error
