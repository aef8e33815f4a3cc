"""One step of building a set: it resumes, lists bad items and carries on, and shards across Accelerate's processes.

An item's work is kept in a folder named after all that affects it, so it is never reused stale and never overwritten.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock, Timeout

from ...errors import UserError
from ...host.processes import processes
from ...media.atomic import write_atomically
from ...progress import Progress, counted, silent
from .manifest import Record, as_lines, paths_in
from .records import Omitted

Item = TypeVar("Item", bound=Record)
Work = Callable[[Item, Path], Sequence[Record]]  # an item and a folder of its own, to the lines that it adds
OUTCOME = "outcome.json"  # written last


class Dropped(Exception):
    """The item was made and is not good enough. Making it again would give the same."""


class Halt(UserError):
    """No item can succeed, so the step stops."""


@dataclass(frozen=True)
class Step:
    folder: Path  # of the set
    name: str
    settings: dict[str, Any]  # all that affects the result, apart from the item
    progress: Progress = silent

    @property
    def manifest(self) -> Path:
        return self.folder / f"{self.name}.jsonl"

    @property
    def omitted(self) -> Path:
        """Is written before the manifest, and so marks that as the pack's."""
        return self.folder / f"{self.name}.omitted.jsonl"

    def random(self, item: Record) -> np.random.Generator:
        """The same for an item whichever process takes it, and whatever else is in the set."""
        return np.random.default_rng([self.settings.get("seed", 0), *hashlib.sha256(item.id.encode()).digest()])

    def run(self, items: Sequence[Item], prepare: Callable[[], Work[Item]]) -> dict[str, Any] | None:
        """`prepare` loads the models, and only if there is work left. The first process returns the counts."""
        if self.manifest.exists() and not self.omitted.exists():
            raise UserError(f"{self.manifest} is there, and this step did not write it. Move it, or use another set.")
        state = processes()
        (self.folder / self.name).mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / self.name / f".{state.process_index}.lock", blocking=False):
                share = items[state.process_index :: state.num_processes]
                stage = f"Process {state.process_index + 1} of {state.num_processes} takes {len(share)} of {len(items)}"
                stage = stage if state.num_processes > 1 else f"Making {self.name}"
                self._work_through(counted(share, len(share), stage, self.progress), prepare)
                state.wait_for_everyone()
                return self._gather(items) if state.is_main_process else None
        except Timeout:
            raise UserError(f"Another run is making {self.manifest}. Use `accelerate launch` to share it.") from None

    def _work_through(self, items: Iterable[Item], prepare: Callable[[], Work[Item]]) -> None:
        work = None
        for item in items:
            place = self._place(item)
            if self._outcome(place)["outcome"] != "skipped":
                continue
            work = work or prepare()
            place.mkdir(exist_ok=True)
            try:
                lines = as_lines(work(item, place), self.folder)
                outcome = {"outcome": "made", "lines": lines, "from": paths_in(item, self.folder)}
            except Halt:
                raise
            except (UserError, Dropped) as why:
                outcome = {"outcome": "dropped" if isinstance(why, Dropped) else "skipped", "reason": str(why)}
            write_atomically(place / OUTCOME, json.dumps(outcome).encode())

    def _gather(self, items: Sequence[Item]) -> dict[str, Any]:
        lines = []
        omitted = []
        for item in items:
            outcome = self._outcome(self._place(item))
            if outcome["outcome"] == "made":
                lines += _repointed(
                    outcome["lines"], dict(zip(outcome["from"], paths_in(item, self.folder), strict=True))
                )
            else:
                omitted.append(Omitted(id=item.id, **outcome))
        write_atomically(self.omitted, as_lines(omitted, self.folder).encode())
        if not lines:
            first = f" '{omitted[0].id}': {omitted[0].reason} All are listed in {self.omitted}." if omitted else ""
            raise UserError(f"None of the {len(items)} items gave a line for {self.manifest}.{first}")
        write_atomically(self.manifest, "".join(lines).encode())
        counts = {outcome: sum(o.outcome == outcome for o in omitted) for outcome in ("skipped", "dropped")}
        return {"manifest": str(self.manifest), "lines": len(lines), **counts}

    def _place(self, item: Record) -> Path:
        described = json.dumps([self.settings, item.model_dump(mode="json", exclude_none=True)], sort_keys=True)
        readable = re.sub(r"[^\w-]+", "-", item.id, flags=re.ASCII)[-40:]
        return self.folder.absolute() / self.name / f"{hashlib.sha256(described.encode()).hexdigest()[:16]}-{readable}"

    @staticmethod
    def _outcome(place: Path) -> dict[str, Any]:
        if (place / OUTCOME).is_file():
            return json.loads((place / OUTCOME).read_bytes())
        return {"outcome": "skipped", "reason": "No process left a result here. They must all see the same folder."}


def _repointed(lines: str, moves: dict[str, str]) -> list[str]:
    """Work is found again by the content of its inputs, which the user may since have moved."""
    for old, new in moves.items():
        lines = lines.replace(json.dumps(old, ensure_ascii=False), json.dumps(new, ensure_ascii=False))
    return [f"{line}\n" for line in lines.split("\n") if line]
