"""Peak live tensor memory of each shipped recipe at full size, counted on fake tensors. It needs no GPU and no weights.

Run from the pack's folder, with COMFYUI_PATH set: python benchmarks/training_memory.py [RECIPE.toml ...]
"""

import json
import sys
import weakref
from pathlib import Path
from typing import Any

import torch
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from boomvvt_core.host import startup
from boomvvt_core.training.adapters import add_adapters
from boomvvt_core.training.recipe import Recipe, read_recipe
from boomvvt_core.video.example import Example

GIB = 2**30
LATENT = 104, 78  # 624x832
KEYFRAMES = 3  # the most that one draw picks


class LiveBytes(TorchDispatchMode):
    """Follows every storage that an operation returns until it is freed."""

    def __init__(self) -> None:
        super().__init__()
        self.live, self.peak, self.known = 0, 0, weakref.WeakSet[torch.UntypedStorage]()

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and (storage := tensor.untyped_storage()) not in self.known:
                self.known.add(storage)
                self._change(storage.nbytes())
                weakref.finalize(storage, self._change, -storage.nbytes())
        return result

    def _change(self, size: int) -> None:
        self.live += size
        self.peak = max(self.peak, self.live)


def full_size_model(video: bool) -> Any:
    import comfy.supported_models as supported

    animate = {"model_type": "animate", "in_dim": 36, "dim": 5120, "ffn_dim": 13824, "num_heads": 40, "num_layers": 40}
    config = supported.WAN22_Animate(animate) if video else supported.QwenImage({"image_model": "qwen_image"})
    config.set_inference_dtype(torch.bfloat16, None)
    return config.get_model({}, device=torch.device("meta"))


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
    from boomvvt_core.host import flow
    from boomvvt_core.training.learner import Learner

    video, stills = "try-on" not in recipe.adapters, any(adapter.frozen for adapter in recipe.adapters.values())
    model = full_size_model(video)
    base = sum(weight.nbytes for weight in model.parameters())
    with torch.device("meta"):
        add_adapters(model.diffusion_model, recipe.adapters, {}, 0)
    # Fake CPU tensors get the fused attention that a GPU has. On the meta device, it would store every score.
    with FakeTensorMode(allow_non_fake_inputs=True), LiveBytes() as counter, flow.differentiable():
        for layer in model.diffusion_model.modules():
            for name, weight in list(layer.named_parameters(recurse=False)):
                setattr(
                    layer, name, torch.nn.Parameter(torch.empty(weight.shape, dtype=weight.dtype), weight.requires_grad)
                )
            for name, buffer in list(layer.named_buffers(recurse=False)):
                setattr(layer, name, torch.empty(buffer.shape, dtype=buffer.dtype))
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
