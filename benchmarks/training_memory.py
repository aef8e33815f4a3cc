"""Peak live tensor memory of each shipped recipe at full size, counted on fake tensors. It needs no GPU and no weights.

Run from the pack's folder, with COMFYUI_PATH set: python benchmarks/training_memory.py [RECIPE.toml ...]
"""

import json
import sys
from pathlib import Path

import torch
from torch._subclasses import FakeTensorMode

from boomvvt_core.bench.fakes import LiveBytes, give_fake_weights
from boomvvt_core.bench.meters import GIB
from boomvvt_core.host import startup
from boomvvt_core.models.example import Example
from boomvvt_core.models.qwen_edit.spec import QWEN_LAYERS
from boomvvt_core.models.wan_base.spec import WanSizes
from boomvvt_core.training.adapters import add_adapters
from boomvvt_core.training.recipe import Recipe, read_recipe

LATENT = 104, 78  # 624x832
KEYFRAMES = 3  # the most that one draw picks


def video_example(frames: int, keyframes: int) -> Example:
    slots = 2 + (frames - 1) // 4
    lengths = {"target": slots, "conditioning": slots, "pose": slots - 1 + keyframes, "appended": keyframes}
    shapes: dict[str, tuple[int, ...]] = {name: (16, length, *LATENT) for name, length in lengths.items()}
    shapes |= {
        "generate": (4, slots, *LATENT),
        "faces": (3, frames, 512, 512),
        "text": (512, 4096),
        "seen": (257, 1280),
    }
    return Example({name: torch.zeros(1, *shape) for name, shape in shapes.items()}, (*range(slots), *[1] * keyframes))


def image_example() -> Example:
    """The largest kind: a panel, the garment and the primary keyframe, of a megapixel each."""
    target, *references = (torch.zeros(1, 16, 1, 148, 110) for _ in range(4))
    return Example.of_image(references, target, torch.zeros(1, 720, 3584))


def measure(recipe: Recipe) -> dict[str, float]:
    from boomvvt_core.models import flow
    from boomvvt_core.models.qwen_edit.networks import bare_qwen
    from boomvvt_core.models.wan_animate.networks import bare_animate
    from boomvvt_core.training.learner import Learner

    video = "try-on" not in recipe.adapters
    stills = any(adapter.frozen for adapter in recipe.adapters.values())
    model = bare_animate(WanSizes()) if video else bare_qwen(QWEN_LAYERS)
    base = sum(weight.nbytes for weight in model.parameters())
    with torch.device("meta"):
        add_adapters(model.diffusion_model, recipe.adapters, {}, 0)
    with FakeTensorMode(allow_non_fake_inputs=True), LiveBytes() as counter, flow.differentiable():
        give_fake_weights(model.diffusion_model)
        learner = Learner(model, recipe.gradient_checkpointing)
        for weight in learner.trained.values():  # as it stands after an earlier pass of the same step
            weight.grad = torch.zeros_like(weight)
        optimiser = torch.optim.AdamW(learner.trained.values())
        optimiser.step()
        resident = counter.peak = counter.live
        example = video_example(*(1, 1) if stills else (65, KEYFRAMES)) if video else image_example()
        batch = Example.stacked([example] * recipe.batch)
        noise = flow.Noise(torch.ones(recipe.batch), torch.zeros_like(batch.target), None)
        learner(batch, noise).sum().backward()
    parts = {"base": base, "adapters_and_optimiser": resident - base, "activations": counter.peak - resident}
    parts["peak"] = counter.peak
    return {f"{name}_gib": round(size / GIB, 1) for name, size in parts.items()}


def main(paths: list[Path]) -> None:
    startup.start(cpu=True)
    for path in paths:
        print(json.dumps({"recipe": path.stem} | measure(read_recipe(path))), flush=True)


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or sorted((startup.PACK / "recipes").glob("*.toml")))
