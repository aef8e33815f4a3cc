"""Full training: Muon for the inner matrices, and Adam for the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

MOMENTUM = 0.92
WARM_UP = 60
COOL_DOWN = 0.45
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., "Muon" (2024)


class Muon(torch.optim.Optimizer):
    """torch's own works in bf16, which most CPUs emulate, and takes neither convolutions nor stacks of matrices."""

    def __init__(self, matrices: Iterable[Tensor], lr: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradient = torch.stack([torch.zeros_like(m) if m.grad is None else m.grad for m in matrices]).flatten(2)
            average = group.setdefault("average", torch.zeros_like(gradient)).lerp_(gradient, 1 - MOMENTUM)
            updates = _orthogonalised(gradient.lerp(average, MOMENTUM))
            scale = group["lr"] * max(updates.shape[1] / updates.shape[2], 1) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.sub_(update.reshape(matrix.shape), alpha=scale)


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    first, second, third = NEWTON_SCHULZ
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=second, alpha=third), matrices, beta=first
        )
    return matrices


def optimise(
    matrices: list[Tensor],
    others: list[Tensor],
    loss_at: Callable[[int], Tensor],
    steps: int,
    rates: tuple[float, float],
    report: Callable[[int, float], None],
) -> None:
    """`rates` are Muon's, for the `matrices`, and Adam's, for the `others`."""
    optimisers = [Muon(matrices, rates[0]), torch.optim.Adam(others, rates[1], betas=(0.9, 0.98), fused=True)]

    def share(step: int) -> float:
        return min((step + 1) / WARM_UP, 1, (1.01 - step / steps) / COOL_DOWN)

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, share) for optimiser in optimisers]
    for step in range(steps):
        loss = loss_at(step)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(matrices + others, 1, foreach=True)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        report(step + 1, loss.item())
