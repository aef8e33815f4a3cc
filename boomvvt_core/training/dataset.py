"""A recipe's cached examples, checked against it and against each other before any model is loaded."""

from dataclasses import dataclass, replace
from typing import Self

from ..errors import UserError
from ..models.example import Example
from ..models.wan_animate.layout import Layout, from_metadata
from .data.example_files import read_example
from .data.manifest import read_manifest
from .data.records import CachedExample
from .recipe import Recipe


@dataclass(frozen=True)
class Dataset:
    records: list[CachedExample]
    layout: Layout | None  # None for the image model
    sequential_rope: bool

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        records = [
            r
            for path in recipe.examples
            for r in read_manifest(path, CachedExample, "`boomvvt data latents` makes it.")
        ]
        if not records:
            raise UserError(f"{recipe.examples[0]} lists no examples. `boomvvt data latents` makes them.")
        first = records[0]
        for record in records:
            if (record.model, record.encoders, record.layout) != (first.model, first.encoders, first.layout):
                raise UserError(
                    f"The examples {first.id} and {record.id} differ in model or layout. A run takes one kind."
                )
            if not record.file.is_file():
                raise UserError(f"{record.file} is missing. Delete its folder, and run `boomvvt data latents` again.")
        for name in recipe.adapters:
            if (name == "try-on") != (first.model == "image"):
                raise UserError(f"The {name} LoRA cannot be trained on examples for the {first.model} model.")
        layout = from_metadata(first.layout, recipe.examples[0].name)
        if layout and recipe.sequential_rope:
            layout = replace(layout, appended_time="sequential")
        return cls(records, layout, recipe.sequential_rope)

    @property
    def tiny(self) -> bool:
        return self.records[0].encoders == "tiny"

    def example(self, index: int) -> Example:
        example = read_example(self.records[index].file)
        return replace(example, times=tuple(range(len(example.times)))) if self.sequential_rope else example
