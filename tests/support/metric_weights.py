"""Random weights of the metrics' real networks, in the layouts of their published files."""

import torch
import torchvision
from cdfvd.third_party.i3d.pytorch_i3d import InceptionI3d

from boomvvt_core.evaluation.networks import resnext_3d
from boomvvt_core.evaluation.weights import I3D, LPIPS_BACKBONES, RESNEXT


def _lively(network):
    """With torch's own starting weights, a deep network's features hardly depend on its input."""
    for name, layer in network.named_modules():
        if isinstance(layer, torch.nn.Conv3d):
            torch.nn.init.kaiming_normal_(layer.weight)
        elif name.endswith("bn3"):
            torch.nn.init.constant_(layer.weight, 0.2)
    return {key: value for key, value in network.state_dict().items() if "num_batches" not in key}


def save_metric_weights(folder):
    torch.manual_seed(0)
    torch.save(_lively(InceptionI3d(400)), folder / I3D.name)
    weights = _lively(resnext_3d()) | {"fc.weight": torch.zeros(400, 2048), "fc.bias": torch.zeros(400)}
    checkpoint = {"arch": "resnext-101", "state_dict": {f"module.{key}": value for key, value in weights.items()}}
    torch.save(checkpoint, folder / RESNEXT.name, _use_new_zipfile_serialization=False)
    torch.save(torchvision.models.squeezenet1_1().state_dict(), folder / LPIPS_BACKBONES["squeeze"].name)
    return folder
