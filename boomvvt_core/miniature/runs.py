"""The four recipes at miniature size, and the further runs that the paper's table 4 needs."""

import json
from pathlib import Path
from typing import Any

VIDEO_LAYERS = ["self_attn", "ffn", "patch_embedding", "head.head"]
RANKS = {"try-on": 16, "appearance": 16, "location": 32}
# For each stage: steps, batch and learning rate.
STAGES = {"try-on": (300, 4, 3e-4), "stage-1": (500, 4, 2e-3), "stage-2": (900, 12, 2e-3), "stage-3": (600, 4, 1e-3)}
# For each run: its stage, and the run that each adapter starts from.
RUNS: dict[str, tuple[str, dict[str, str | None]]] = {
    "try-on": ("try-on", {"try-on": None}),
    "stage-1": ("stage-1", {"appearance": None}),
    "stage-2": ("stage-2", {"appearance": "stage-1", "location": None}),
    "stage-3": ("stage-3", {"appearance": "stage-1", "location": "stage-2"}),
    "sequential-1": ("stage-1", {"appearance": None}),
    "sequential-2": ("stage-2", {"appearance": "sequential-1", "location": None}),
    "sequential-3": ("stage-3", {"appearance": "sequential-1", "location": "sequential-2"}),
    "no-stage-1-2": ("stage-2", {"location": None}),
    "no-stage-1-3": ("stage-3", {"appearance": None, "location": "no-stage-1-2"}),
    "no-stage-2-3": ("stage-3", {"appearance": "stage-1", "location": None}),
}


def write_recipe(run: str, folder: Path) -> Path:
    """`folder` holds the recipes, and each run's output."""
    stage, starts = RUNS[run]
    steps, batch, rate = STAGES[stage]
    keys = {"examples": [f"../data/{stage}.jsonl"], "output": run, "sequential_rope": run.startswith("sequential")}
    keys |= {"steps": steps, "batch": batch, "learning_rate": rate, "warm_up": 20, "cool_down": steps // 2, "shift": 12}
    lines = _assignments(keys | {"precision": "fp32", "gradient_checkpointing": False, "checkpoint_every": 100})
    for name, start in starts.items():
        adapter: dict[str, Any] = {"rank": RANKS[name]}
        if start:
            adapter |= {"start": f"{start}/{name}.safetensors", "frozen": stage == "stage-2"}
        elif name != "try-on":
            adapter["layers"] = VIDEO_LAYERS
        lines += ["", f"[adapters.{name}]", *_assignments(adapter)]
    folder.mkdir(exist_ok=True)
    (folder / f"{run}.toml").write_text("\n".join(lines) + "\n")
    return folder / f"{run}.toml"


def _assignments(keys: dict[str, Any]) -> list[str]:
    return [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
