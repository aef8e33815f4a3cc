"""The small Wan VAE.

Only the last tap in time of each convolution is trained, so a latent depends on its own four frames alone. Frames can
then be trained as a batch of stills, at a third of the cost, and a still has the same latent as four of itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...geometry import Array, Box, View
from ...models.wan_animate.pose_drawing import draw_pose
from ..world import SIZE, TRAINING, Take, product_photo
from .optimizer import optimise

SIDE = 48
MOVING = 5
STILLS = 8
SPREAD = 1.5  # of the latents
NOISE = 0.15  # a code that survives noise is one that diffusion can make


class _Trainable(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        for name, weight in network.named_parameters():
            if weight.ndim == 5:
                weight.data[:, :, :-1] = 0
                weight.data *= weight.shape[2] ** 0.5
            if name.endswith(("residual.6.weight", "proj.weight")):
                weight.data.zero_()
        for head in (network.encoder.head, network.decoder.head):
            head[0].gamma.data *= 0.5  # within the part of SiLU that keeps negative values apart
        self.resamplers = [layer for layer in network.modules() if hasattr(layer, "time_conv")]
        # How each step in time treats the difference between two frames.
        self.motions = nn.ParameterList(0.3 * torch.randn(r.dim, r.dim) / r.dim**0.5 for r in self.resamplers)

    def forward(self, frames: Tensor, stills: int) -> tuple[Tensor, Tensor]:
        """[N, 3, 1, H, W]: `stills` pictures, then runs of four."""
        encoder = self.network.encoder
        decoder = self.network.decoder
        motions = dict(zip(self.resamplers, self.motions, strict=True))
        x = encoder.conv1(frames)
        for layer in (*encoder.downsamples, *encoder.middle[::2], *encoder.head):  # the attention stays shut
            x = layer(x)
            if layer in motions:
                first = x[stills::2]
                second = x[stills + 1 :: 2]
                x = torch.cat([x[:stills], (first + second) / 2 + _mixed(motions[layer], first - second)])
        latents = self.network.conv1(x).chunk(2, dim=1)[0]
        x = decoder.conv1(self.network.conv2(latents + NOISE * torch.randn_like(latents)))
        for layer in (*decoder.middle[::2], *decoder.upsamples, *decoder.head):
            if layer in motions:
                moved = _mixed(motions[layer], x[stills:])
                x = torch.cat([x[:stills], torch.stack([x[stills:] + moved, x[stills:] - moved], 1).flatten(0, 1)])
            x = layer(x)
        return x, latents

    @torch.no_grad()
    def finish(self, latent_format: Any) -> None:
        """Write the motions into core's convolutions in time, and undo core's normalisation of latents in advance."""
        for layer, motion in zip(self.resamplers, self.motions, strict=True):
            weight = layer.time_conv.weight.zero_()[..., 0, 0]
            same = torch.eye(layer.dim)
            if layer.mode == "downsample3d":
                weight[..., 1] = same / 2 + motion
                weight[..., 2] = same / 2 - motion
            else:
                weight[..., 2] = torch.cat([same + motion, same - motion])
        mean = latent_format.latents_mean.flatten()
        spread = latent_format.latents_std.flatten()
        out = self.network.conv1
        back = self.network.conv2
        out.weight[:16] *= spread.view(-1, 1, 1, 1, 1)
        out.bias[:16] = out.bias[:16] * spread + mean
        back.weight /= spread.view(1, -1, 1, 1, 1)
        back.bias -= back.weight.flatten(1) @ mean


def _mixed(matrix: Tensor, x: Tensor) -> Tensor:
    return torch.einsum("oc,nc...->no...", matrix, x)


def _crops(rng: np.random.Generator, frames: int) -> list[Array]:
    take = Take.random(rng)
    first = int(rng.integers(13))
    side = round(SIDE * rng.uniform(0.95, 1.6 if frames == 1 else 1.3))
    x, y = (rng.normal((SIZE[0] / 2, 0.4 * SIZE[1]), (12, 20)) - side / 2).round().astype(int).tolist()
    view = View(Box(x, y, side, side), (SIDE, SIDE))
    kind = rng.random()
    if kind < 0.04:
        return [draw_pose(take.scene.keypoints(first + frame), view) for frame in range(frames)]
    if kind < 0.14 and frames == 1:
        return [View(Box(x - 33, y - 32, side, side), view.size).picture(product_photo(take.worn))]
    return [view.picture(take.picture(first + frame)) for frame in range(frames)]


def pretrain_vae(network: Any, latent_format: Any, steps: int, report: Callable[[int, float], None]) -> None:
    torch.manual_seed(0)
    trainable = _Trainable(network.requires_grad_())
    rng = np.random.default_rng([TRAINING])

    def loss_at(step: int) -> Tensor:
        pictures = [picture for frames in [1] * STILLS + [4] * MOVING for picture in _crops(rng, frames)]
        frames = torch.from_numpy(np.array(pictures)).permute(0, 3, 1, 2)[:, :, None] / 127.5 - 1
        made, latents = trainable(frames, STILLS)
        unruly = (latents.square().mean().sqrt() - SPREAD).square() + latents.mean((0, 2, 3, 4)).square().mean()
        return nn.functional.smooth_l1_loss(made, frames, beta=0.1) + 0.02 * unruly

    inner = {w: None for name, w in trainable.named_parameters() if w.ndim > 1 and not name.endswith("gamma")}
    del inner[network.decoder.head[2].weight]
    others: list[Tensor] = [weight for weight in trainable.parameters() if weight not in inner]
    optimise(list(inner), others, loss_at, steps, (0.015, 0.006), report)
    trainable.finish(latent_format)
