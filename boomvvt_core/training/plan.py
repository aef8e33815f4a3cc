"""A run, settled and checked from its files alone, so that a mistake is found before 35 GB are loaded."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..errors import Refusal
from ..host.lora_keys import LoraFile, read_lora
from ..video.layout import from_metadata
from ..video.recipe import Route, image_recipe, video_recipe
from .checkpoints import Checkpoint
from .course import Course
from .recipe import Recipe

# These may change when a run is resumed. Batch and accumulation count only through the global batch.
INCIDENTAL = {"examples", "output", "steps", "batch", "accumulation", "version"}
INCIDENTAL |= {"gradient_checkpointing", "checkpoint_every", "snapshot_every", "sample_every"}


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    course: Course
    starts: dict[str, LoraFile]
    global_batch: int
    checkpoint: Checkpoint

    @classmethod
    def of(cls, recipe: Recipe, processes: int) -> Self:
        course, global_batch = Course.of(recipe), recipe.batch * recipe.accumulation * processes
        starts: dict[str, LoraFile] = {name: read_lora(a.start) for name, a in recipe.adapters.items() if a.start}
        for lora in starts.values():
            earlier = from_metadata(lora.metadata, lora.name)
            if earlier and course.layout and earlier.appended_time != course.layout.appended_time:
                raise Refusal(
                    f"{lora.name} was trained with {earlier.appended_time} RoPE. Set `sequential_rope` to suit."
                )
        # An example's folder is named after all that went into it.
        listed = hashlib.sha256("\n".join("/".join(r.file.parts[-2:]) for r in course.records).encode()).hexdigest()
        run = recipe.model_dump(mode="json", exclude=INCIDENTAL) | {"examples": listed, "global batch": global_batch}
        plan = cls(recipe, course, starts, global_batch, Checkpoint(recipe.output / "checkpoint.safetensors", run))
        done = plan.checkpoint.step()
        if done > recipe.steps:
            raise Refusal(f"The run in {recipe.output} is already at step {done}. Raise `steps`, or use a snapshot.")
        if not done and (found := [path for path in plan.results.values() if path.exists()]):
            raise Refusal(f"{found[0]} would be overwritten. Give this run another `output`.")
        return plan

    @property
    def results(self) -> dict[str, Path]:
        return {name: self.recipe.output / f"{name}.safetensors" for name in self.recipe.adapters}

    @property
    def shift(self) -> float:
        sampler = video_recipe(Route.MASK_FREE, 0, False) if self.course.layout else image_recipe(0, False)
        return self.recipe.shift or sampler.shift
