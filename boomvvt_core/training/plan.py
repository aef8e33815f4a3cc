"""A run, settled and checked from its files alone, so that a mistake is found before 35 GB are loaded."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..config import Route
from ..errors import UserError
from ..host.lora_keys import LoraFile, read_lora
from ..models.qwen_edit.spec import image_settings
from ..models.wan_animate.layout import from_metadata
from ..models.wan_animate.spec import video_settings
from .checkpoints import Checkpoint
from .dataset import Dataset
from .recipe import Recipe

# These may change when a run is resumed. Batch and accumulation count only through the global batch.
INCIDENTAL = {"examples", "output", "steps", "batch", "accumulation", "version"}
INCIDENTAL |= {"gradient_checkpointing", "checkpoint_every", "snapshot_every", "sample_every"}
LOGS = "tensorboard"


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    dataset: Dataset
    starts: dict[str, LoraFile]
    global_batch: int
    checkpoint: Checkpoint

    @classmethod
    def of(cls, recipe: Recipe, processes: int) -> Self:
        dataset = Dataset.of(recipe)
        global_batch = recipe.batch * recipe.accumulation * processes
        starts: dict[str, LoraFile] = {name: read_lora(a.start) for name, a in recipe.adapters.items() if a.start}
        for lora in starts.values():
            earlier = from_metadata(lora.metadata, lora.name)
            if earlier and dataset.layout and earlier.appended_time != dataset.layout.appended_time:
                raise UserError(
                    f"{lora.name} was trained with {earlier.appended_time} RoPE. Set `sequential_rope` to suit."
                )
        # An example's folder is named after all that went into it.
        listed = hashlib.sha256("\n".join("/".join(r.file.parts[-2:]) for r in dataset.records).encode()).hexdigest()
        run = recipe.model_dump(mode="json", exclude=INCIDENTAL) | {"examples": listed, "global batch": global_batch}
        plan = cls(recipe, dataset, starts, global_batch, Checkpoint(recipe.output / "checkpoint.safetensors", run))
        done = plan.checkpoint.step()
        if done > recipe.steps:
            raise UserError(f"The run in {recipe.output} is already at step {done}. Raise `steps`, or use a snapshot.")
        if not done and (found := plan._in_the_way()):
            raise UserError(f"{found[0]} would be overwritten. Give this run another `output`.")
        return plan

    @property
    def results(self) -> dict[str, Path]:
        return {name: self.recipe.output / f"{name}.safetensors" for name in self.recipe.adapters}

    def _in_the_way(self) -> list[Path]:
        """Of a run with no checkpoint. One that began here and was killed has left its log, and may replace its own."""
        output = self.recipe.output
        found = [path for path in self.results.values() if path.exists()]
        if not (output / LOGS).exists():
            found += output.glob(f"samples/{'[0-9]' * 6}.*")
            found += output.glob(f"snapshots/*-{'[0-9]' * 6}.safetensors")
        return found

    @property
    def shift(self) -> float:
        sampler = video_settings(Route.MASK_FREE, 0, False) if self.dataset.layout else image_settings(0, False)
        return self.recipe.shift or sampler.shift
