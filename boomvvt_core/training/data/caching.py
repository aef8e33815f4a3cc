"""Examples, encoded once and listed in a manifest, so that training holds only the transformer."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from ...models.example import Example
from ...models.wan_animate.layout import Layout
from .example_files import write_example
from .manifest import Record
from .records import CachedExample


def cache_examples(
    examples: Iterable[Example], item: Record, folder: Path, encoders: Literal["default", "tiny"], layout: Layout | None
) -> list[CachedExample]:
    records = []
    for number, example in enumerate(examples):
        record = CachedExample(
            id=f"{item.id}/{number}",
            file=folder / f"{number}.safetensors",
            model="video" if layout else "image",
            encoders=encoders,
            layout=layout.to_metadata() if layout else {},
            bucket=hashlib.sha256(repr(example.bucket).encode()).hexdigest()[:12],
        )
        write_example(record.file, example)
        records.append(record)
    return records
