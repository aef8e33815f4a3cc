"""The module that is trained: a ComfyUI model and its loss."""

from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ..models import flow
from ..models.example import Example

BLOCKS = ("blocks", "transformer_blocks", "face_adapter.fuser_blocks")


class Learner(nn.Module):
    def __init__(self, model: Any, gradient_checkpointing: bool) -> None:
        """`model` is a BaseModel, the `.model` of a MODEL."""
        super().__init__()
        self.model = model
        for name, block in model.diffusion_model.named_modules():
            if gradient_checkpointing and name.rpartition(".")[0] in BLOCKS:
                # Not through `patches_replace`: core's closure there would recompute the last block every time.
                block.forward = partial(checkpoint, block.forward, use_reentrant=False, preserve_rng_state=False)

    @property
    def trained(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.model.diffusion_model.named_parameters() if weight.requires_grad}

    def forward(self, batch: Example, noise: flow.Noise) -> Tensor:
        """[B] the flow-matching loss of each example."""
        return flow.squared_error(self.model, batch, noise).flatten(1).mean(dim=1)
