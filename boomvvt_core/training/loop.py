"""The one training loop, for either model and any stage."""

from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from safetensors.torch import save_file
from torch.utils.tensorboard import SummaryWriter

from ..errors import UserError
from ..media.atomic import atomic
from ..models import flow
from ..models.example import Example
from ..progress import Progress, silent
from .adapters import add_adapters, weights_of
from .data_order import DataOrder
from .learner import Learner
from .plan import LOGS, Plan
from .samples import write_sample

LEAST_SHARE = 1e-3  # the velocity is found by dividing by sigma


class Training:
    def __init__(self, plan: Plan, model: Any, vae: Any, accelerator: Accelerator) -> None:
        """`model` is a BaseModel, which is changed for good. `vae` decodes the samples."""
        self.plan = plan
        self.recipe = plan.recipe
        self.vae = vae
        self.accelerator = accelerator
        self.order = DataOrder([record.bucket for record in plan.dataset.records], plan.global_batch, self.recipe.seed)
        add_adapters(model.diffusion_model, self.recipe.adapters, plan.starts, self.recipe.seed)
        self.learner = Learner(model, self.recipe.gradient_checkpointing)
        self.distributed = accelerator.prepare_model(self.learner)
        self.weights = self.learner.trained
        self.optimiser = torch.optim.AdamW(self.weights.values(), weight_decay=self.recipe.weight_decay, fused=True)

    def run(self, progress: Progress = silent) -> None:
        recipe = self.recipe
        done = self.plan.checkpoint.step()
        if done:
            self.plan.checkpoint.restore(self.weights, self.optimiser)
        main = self.accelerator.is_main_process
        writing = closing(SummaryWriter(recipe.output / LOGS, purge_step=done + 1)) if main else nullcontext()
        with writing as log, flow.differentiable():
            for step in range(done + 1, recipe.steps + 1):
                figures = self._step(step - 1)
                progress("Training", step, recipe.steps)
                if log:
                    self._record(step, figures, log)
        if main:
            for name, path in self.plan.results.items():
                self._export(name, path)
        self.accelerator.wait_for_everyone()

    def _step(self, step: int) -> dict[str, float]:
        accelerator = self.accelerator
        total = torch.zeros((), device=self.accelerator.device)
        batches = list(
            self.order.batches(step, accelerator.process_index, accelerator.num_processes, self.recipe.batch)
        )
        for draws in batches:
            batch = Example.stacked([self.plan.dataset.example(draw.example) for draw in draws]).to(accelerator.device)
            sigmas = [flow.shifted(max(draw.share, LEAST_SHARE), self.plan.shift) for draw in draws]
            noise = flow.Noise.drawn(batch, sigmas, [draw.seed for draw in draws])
            with nullcontext() if draws is batches[-1] else accelerator.no_sync(self.distributed):
                # Gradients are averaged over the processes, and summed within one.
                loss = self.distributed(batch, noise).sum() * accelerator.num_processes / self.plan.global_batch
                loss.backward()
            total += loss.detach()
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), self.recipe.gradient_clip, foreach=True)
        if not norm.isfinite():
            raise UserError(f"The gradient of step {step + 1} is not finite. The last checkpoint is untouched.")
        self.optimiser.param_groups[0]["lr"] = rate = self.recipe.rate_at(step)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return {"loss": accelerator.reduce(total, "mean").item(), "gradient_norm": norm.item(), "learning_rate": rate}

    def _record(self, step: int, figures: dict[str, float], log: SummaryWriter) -> None:
        recipe = self.recipe

        def due(every: int) -> bool:
            return every > 0 and (step == recipe.steps or step % every == 0)

        for name, value in figures.items():
            log.add_scalar(name, value, step)
        if due(recipe.snapshot_every):
            for name, adapter in recipe.adapters.items():
                if not adapter.frozen:
                    self._export(name, recipe.output / "snapshots" / f"{name}-{step:06}.safetensors")
        if due(recipe.checkpoint_every):
            log.flush()
            self.plan.checkpoint.save(step, self.weights, self.optimiser)
        if due(recipe.sample_every):
            example = self.plan.dataset.example(0).to(self.accelerator.device)
            stem = recipe.output / "samples" / f"{step:06}"
            picture = write_sample(self.learner.model, self.vae, example, self.plan.shift, stem)
            log.add_image("input, result, answer", picture, step, dataformats="HWC")

    def _export(self, name: str, path: Path) -> None:
        """A frozen LoRA keeps the layout that it was trained under."""
        layout = self.plan.dataset.layout
        metadata = layout.to_metadata() if layout else {}
        if self.recipe.adapters[name].frozen:
            metadata = self.plan.starts[name].metadata
        path.parent.mkdir(exist_ok=True)
        with atomic(path) as partial:
            save_file(weights_of(self.learner.model.diffusion_model, name), partial, metadata)
