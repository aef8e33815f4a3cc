"""Full training of the miniature Wan-Animate and Qwen-Image-Edit."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...geometry import Array
from ...models import flow
from ...models.example import Example
from ...models.wan_animate.inputs import Encode
from ..world import TRAINING
from .optimizer import optimise
from .pretrain_data import image_examples, video_examples
from .starting_weights import start_animate, start_qwen

Report = Callable[[int, float], None]
RATES = 0.012, 0.002


class Pool:
    """Drawing and encoding an example costs more than learning from it, so each is used about `uses` times."""

    def __init__(self, examples: Iterator[Example], batch: int, uses: float, capacity: int) -> None:
        self.examples = examples
        self.batch = batch
        self.uses = uses
        self.held = deque(islice(examples, min(16 * batch, capacity)), capacity)
        self.owed = 0.0

    def draw(self, rng: np.random.Generator) -> Example:
        fresh, self.owed = divmod(self.owed + self.batch / self.uses, 1)
        self.held.extend(islice(self.examples, int(fresh)))
        buckets: dict[Hashable, list[Example]] = defaultdict(list)
        for index in rng.permutation(len(self.held)):
            bucket = buckets[self.held[index].bucket]
            bucket.append(self.held[index])
            if len(bucket) == len(next(iter(buckets.values()))) == self.batch:
                break
        return Example.stacked(next(iter(buckets.values())))


def pretrain_animate(model: Any, vae: Any, steps: int, report: Report) -> None:
    network = model.diffusion_model.requires_grad_()
    rng = np.random.default_rng([TRAINING])
    encode = _encoder(vae)
    start_animate(network)
    stills = Pool(video_examples(rng, 1, encode), batch=12, uses=6, capacity=1500)
    clips = Pool(video_examples(rng, 17, encode), batch=4, uses=14, capacity=150)

    # A skeleton is a few thin lines on black, so its latents hardly vary. They are whitened while the model learns.
    poses = torch.cat([model.process_latent_in(e.tensors["pose"]).movedim(1, -1).flatten(0, -2) for e in stills.held])
    variances, axes = torch.linalg.eigh(poses.T.cov())
    mean = poses.mean(dim=0)
    whitening = axes.T / (variances + 0.02 * variances.mean()).sqrt()[:, None]
    embedding = network.pose_patch_embedding
    embedding.register_forward_pre_hook(
        lambda _, given: ((given[0].movedim(1, -1) - mean) @ whitening.T).movedim(-1, 1)
    )
    for block in network.blocks:
        block.cross_attn.forward = lambda *_, **__: 0  # its weights stay zero

    def batch_at(step: int) -> Example:
        return (clips if rng.random() < 0.05 + 0.5 * step / steps else stills).draw(rng)

    _pretrain(model, ("self_attn", "ffn"), batch_at, 8, steps, rng, report)
    with torch.no_grad():
        embedding.weight.copy_(torch.einsum("ow...,wc->oc...", embedding.weight, whitening))
        embedding.bias -= embedding.weight.sum((2, 3, 4)) @ mean


def pretrain_qwen(model: Any, vae: Any, text_encoder: Any, steps: int, report: Report) -> None:
    start_qwen(model.diffusion_model.requires_grad_())
    rng = np.random.default_rng([TRAINING])

    @cache
    @torch.no_grad()
    def read(text: str) -> Tensor:
        return text_encoder.encode_from_tokens(text_encoder.tokenize(text))

    pool = Pool(image_examples(rng, _encoder(vae), read), batch=8, uses=5, capacity=1500)
    _pretrain(
        model,
        ("attn.to_q", "attn.to_k", "attn.to_v", "to_out", "img_mlp"),
        lambda _: pool.draw(rng),
        5,
        steps,
        rng,
        report,
    )


def _pretrain(
    model: Any,
    for_muon: tuple[str, ...],
    batch_at: Callable[[int], Example],
    shift: float,
    steps: int,
    rng: np.random.Generator,
    report: Report,
) -> None:
    def loss_at(step: int) -> Tensor:
        batch = batch_at(step)
        # A quarter at pure noise, where only the conditioning can give the answer.
        sigmas = [flow.shifted(min(share, 1), shift) for share in rng.uniform(0.03, 1.3, len(batch.target)).tolist()]
        errors = flow.squared_error(
            model, batch, flow.Noise.drawn(batch, sigmas, rng.integers(2**63, size=len(sigmas)).tolist())
        )
        return errors[:, :, 1:].mean() + 0.15 * errors[:, :, 0].mean() if batch.times else errors.mean()

    trained = {name: weight for name, weight in model.diffusion_model.named_parameters() if weight.requires_grad}
    matrices = [name for name, w in trained.items() if w.ndim == 2 and any(part in name for part in for_muon)]
    with flow.differentiable():
        optimise([trained.pop(name) for name in matrices], list(trained.values()), loss_at, steps, RATES, report)


def _encoder(vae: Any) -> Encode:
    @torch.no_grad()
    def encode(pictures: Array) -> Tensor:
        """Past core's wrapper, whose memory management takes longer than this network does."""
        return vae.first_stage_model.encode(torch.from_numpy(pictures).permute(3, 0, 1, 2)[None] / 127.5 - 1)

    return encode
