"""All that a run needs to go on, in one safetensors file that is replaced whole."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from ..errors import UserError
from ..media.atomic import atomic

FORMAT_VERSION = 1
METADATA_KEY = "boomvvt.checkpoint"
MOMENTS = ("step", "exp_avg", "exp_avg_sq")


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: dict[str, Any]  # what makes this run differ from another

    def step(self) -> int:
        """0 if there is none. Reads only the header."""
        if not self.path.exists():
            return 0
        try:
            with safe_open(self.path, "pt") as file:
                about = json.loads((file.metadata() or {})[METADATA_KEY])
        except (SafetensorError, KeyError, ValueError):
            raise UserError(f"{self.path} is damaged. Move it away, and `start` from a snapshot.") from None
        if about["version"] > FORMAT_VERSION:
            raise UserError(f"{self.path} was made by a newer BooM-VVT. Update the pack.")
        if changed := [key for key, value in about["run"].items() if self.run.get(key) != value]:
            raise UserError(
                f"{self.path} belongs to a run with other {', '.join(changed)}. Put that back to resume, "
                "or give this run another `output`."
            )
        return int(about["step"])

    def save(self, step: int, weights: dict[str, torch.nn.Parameter], optimiser: torch.optim.Optimizer) -> None:
        tensors: dict[str, torch.Tensor] = dict(weights)
        for name, weight in weights.items():
            tensors |= {f"{name}/{moment}": value for moment, value in optimiser.state[weight].items()}
        about = json.dumps({"version": FORMAT_VERSION, "step": step, "run": self.run})
        with atomic(self.path) as partial:
            save_file({key: tensor.detach().cpu() for key, tensor in tensors.items()}, partial, {METADATA_KEY: about})

    def restore(self, weights: dict[str, torch.nn.Parameter], optimiser: torch.optim.Optimizer) -> None:
        """`optimiser` holds `weights` in their order."""
        tensors = load_file(self.path)
        state = {}
        for index, (name, weight) in enumerate(weights.items()):
            weight.data.copy_(tensors[name])
            if f"{name}/step" in tensors:
                state[index] = {moment: tensors[f"{name}/{moment}"] for moment in MOMENTS}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
