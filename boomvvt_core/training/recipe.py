"""A training run, as its TOML file describes it. Paths are relative to that file."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import UserError
from .data.manifest import File, Strict, faults_of, read_text

Count = Annotated[int, Field(ge=1, strict=True)]
Every = Annotated[int, Field(ge=0, strict=True)]
AdapterName = Annotated[str, Field(pattern="^(try-on|appearance|location)$")]


class Adapter(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    rank: Count
    alpha: Count | None = None  # the rank by default, which leaves the LoRA unscaled
    layers: list[str] | None = Field(None, min_length=1)  # as in "self_attn.q" or "ffn"
    start: File | None = None
    frozen: bool = False


class Recipe(Strict):
    examples: list[File] = Field(min_length=1)
    output: File
    adapters: dict[AdapterName, Adapter] = Field(min_length=1)
    steps: Count
    base: File | None = None
    sequential_rope: bool = False  # the paper's ablation

    learning_rate: float = Field(1e-4, gt=0, allow_inf_nan=False)
    warm_up: Every = 0
    cool_down: Every = 0
    weight_decay: float = Field(0.01, ge=0, allow_inf_nan=False)
    gradient_clip: float = Field(1, gt=0)
    shift: float | None = Field(None, gt=0, allow_inf_nan=False)  # the sampler's by default
    batch: Count = 1
    accumulation: Count = 1
    seed: Every = 0

    precision: Literal["bf16", "fp32"] = "bf16"
    gradient_checkpointing: bool = True
    checkpoint_every: Count = 500
    snapshot_every: Every = 2500
    sample_every: Every = 1000

    def rate_at(self, step: int) -> float:
        """Linear over the first `warm_up` steps and the last `cool_down`."""
        return self.learning_rate * min(1, (step + 1) / (self.warm_up + 1), (self.steps - step) / (self.cool_down + 1))


def read_recipe(path: Path) -> Recipe:
    text = read_text(path)
    try:
        recipe = Recipe.model_validate(tomllib.loads(text), context=path.absolute().parent)
    except tomllib.TOMLDecodeError as error:
        hint = " Write a Windows path with / or in 'single quotes'." if "\\" in text else ""
        raise UserError(f"{path} is not TOML: {error}.{hint}") from None
    except ValidationError as error:
        raise UserError(f"{path}: {faults_of(error)}. The keys are listed in docs/training.md.") from None
    for name, adapter in recipe.adapters.items():
        if adapter.frozen and not adapter.start:
            raise UserError(f"{path}: {name} is frozen but has no `start`, so it would do nothing. Name its file.")
        if adapter.start and adapter.start.resolve() == (recipe.output / f"{name}.safetensors").resolve():
            raise UserError(f"{path}: the run would overwrite {adapter.start}. Give it another `output`.")
    if all(adapter.frozen for adapter in recipe.adapters.values()):
        raise UserError(f"{path}: every adapter is frozen, so there is nothing to train.")
    return recipe
