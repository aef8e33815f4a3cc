"""Starting weights that already pass the noise through, and look at the same place in other frames.

From plain random weights, most of a CPU's budget goes on a plateau before attention finds the reference.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn

PATCH = 64  # numbers in a token: 16 channels of 2x2 latents
BALLAST = 1.5  # a constant in the stream, which keeps the last LayerNorm near to linear


@torch.no_grad()
def start_animate(network: Any) -> None:
    """The velocity starts as the noisy latent minus the conditioning video."""
    width = network.dim
    embedding = network.patch_embedding.weight.mul_(0.5)[:, :, 0].permute(0, 2, 3, 1)  # in the head's order
    identity = torch.eye(width).view(width, 2, 2, 2, 16)
    embedding[..., :16] = identity[:, 0]
    embedding[..., 20:] = identity[:, 1]
    network.pose_patch_embedding.weight.mul_(0.4)
    _pass_through(network.patch_embedding, network.head.head)
    _smooth_in_time(network.time_embedding[0])
    unused = network.text_embedding, network.img_emb, network.face_adapter, *(b.cross_attn for b in network.blocks)
    for module in unused:
        for weight in module.parameters():
            weight.requires_grad_(False).zero_()
    network.time_projection[1].weight.zero_()
    network.time_embedding[2].weight.mul_(0.05)
    network.head.modulation.zero_()
    for block in network.blocks:
        block.modulation.zero_()[:, 2::3] = 0.5
        attention = block.self_attn
        for layer in (attention.o, block.ffn[2]):
            layer.weight.mul_(0.2)
        for layer, norm in ((attention.q, attention.norm_q), (attention.k, attention.norm_k)):
            _prefer_same_place(layer, norm, rows=12, columns=22, sharpness=1.4)


@torch.no_grad()
def start_qwen(network: Any) -> None:
    """The first block copies picture 1 beside the noise. In later blocks, half of the heads look at picture 2."""
    width = network.inner_dim
    network.img_in.weight.copy_(torch.eye(width, PATCH))
    _pass_through(network.img_in, network.proj_out)
    _smooth_in_time(network.time_text_embed.timestep_embedder.linear_1)
    network.norm_out.linear.weight.zero_()
    for depth, block in enumerate(network.transformer_blocks):
        for modulation in (block.img_mod[1], block.txt_mod[1]):
            modulation.weight.zero_()
            modulation.bias.view(6, width)[2::3] = 0.5
        attention = block.attn
        for layer in (attention.to_out[0], block.img_mlp.net[2]):
            layer.weight.mul_(0.2)
        for layer, norm in ((attention.to_q, attention.norm_q), (attention.to_k, attention.norm_k)):
            _prefer_same_place(layer, norm, rows=8, columns=20, sharpness=1.3 if depth else 2.6)
        queries = attention.to_q.bias.view(4, -1)
        keys = attention.to_k.bias.view(4, -1)
        keys[:, 0] = 3
        for head, picture in enumerate((2, 2, 1, 0) if depth else (1, 1, 1, 1)):
            if picture == 2:
                queries[head, 20:] = 0  # the garment is not where the person is
            queries[head, :2] = 3 * torch.tensor([math.cos(picture), math.sin(picture)])
        if depth == 0:
            attention.to_v.weight[:PATCH] = torch.eye(PATCH, width)
            attention.to_v.bias[:PATCH] = -network.img_in.bias[:PATCH] / 1.8
            attention.to_out[0].weight[:, :PATCH] = 3.6 * torch.eye(width)[:, PATCH:]


def _pass_through(first: Any, last: nn.Linear) -> None:
    ballast = BALLAST * (-1.0) ** torch.arange(2 * PATCH)
    difference: Tensor = torch.cat([torch.eye(PATCH), -torch.eye(PATCH)], dim=1)
    first.bias.copy_(ballast)
    last.weight.copy_(2 * difference)


def _smooth_in_time(layer: nn.Linear) -> None:
    """Most of the timestep's sinusoids turn many times between two steps, and are only noise to learn round."""
    layer.weight.requires_grad_(False).view(len(layer.weight), 2, -1)[..., :72] = 0
    layer.weight.mul_(2)


def _prefer_same_place(layer: nn.Linear, norm: Any, rows: int, columns: int, sharpness: float) -> None:
    """`rows` and `columns` are where a head's fastest RoPE rotation for each begins."""
    layer.weight.mul_(0.5)
    bias = layer.bias.view(4, -1)
    bias[:, [rows, columns]] = 3
    bias[:, [rows + 2, columns + 2]] = 1.5
    norm.weight.fill_(sharpness)
