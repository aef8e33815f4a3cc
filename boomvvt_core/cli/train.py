"""boomvvt train."""

import json
import os
from argparse import Namespace
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from filelock import FileLock, Timeout

from ..errors import Refusal
from ..host import catalogue, kinds, startup
from ..host.processes import processes
from ..progress import silent
from ..training.plan import Plan
from ..training.recipe import read_recipe
from .downloads import obtain
from .terminal import Bars, say

PRECISIONS = {"bf16": torch.bfloat16, "fp32": torch.float32}


def run(options: Namespace) -> None:
    # A full-size step leaves little of an 80 GB card to lose to fragmentation.
    os.environ.setdefault("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True")
    recipe, state = read_recipe(options.recipe), processes()
    plan = Plan.of(recipe, state.num_processes)
    with ExitStack() as held:
        if state.is_main_process:
            held.enter_context(_own(recipe.output))
            say(f"{len(plan.course.records)} examples, {plan.global_batch} a step, from step {plan.checkpoint.step()}")
        model, vae = _load(plan, options.yes)
        from ..training.loop import Training

        # No autocast, whatever the launcher says: ComfyUI keeps parts of the model in fp32, as it does in sampling.
        sharing = DistributedDataParallelKwargs(broadcast_buffers=False, gradient_as_bucket_view=True)
        accelerator = Accelerator(cpu=state.device.type == "cpu", mixed_precision="no", kwargs_handlers=[sharing])
        progress = held.enter_context(closing(Bars())) if state.is_main_process else silent
        Training(plan, model, vae, accelerator).run(progress)
    state.destroy_process_group()
    if state.is_main_process:
        print(json.dumps({name: str(path.resolve()) for name, path in plan.results.items()}))


def _own(output: Path) -> Any:
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / ".lock", blocking=False).acquire()
    except Timeout:
        raise Refusal(f"Another run is training in {output}. Give this one another `output`.") from None
    for left_by_a_kill in output.rglob(".*.partial"):
        left_by_a_kill.unlink()
    return lock


def _load(plan: Plan, agreed: bool) -> tuple[Any, Any]:
    """The BaseModel, and the VAE if samples are wanted."""
    recipe, video = plan.recipe, plan.course.layout is not None
    kind, published = (
        (kinds.VIDEO, catalogue.VIDEO_MODEL_TO_TRAIN) if video else (kinds.IMAGE, catalogue.IMAGE_MODEL_TO_TRAIN)
    )
    startup.add_to_path(startup.require_comfyui())
    if recipe.base:
        kinds.check_file(kind, recipe.base)
    needed = [published] * (not recipe.base) + [kind.vae_file] * bool(recipe.sample_every)
    paths = obtain([] if plan.course.tiny else needed, agreed)
    startup.start()
    from ..host import loading, miniature

    if plan.course.tiny and not recipe.base:
        model = (miniature.video_model if video else miniature.image_model)(dtype=PRECISIONS[recipe.precision])
    else:
        model = loading.load_for_training(recipe.base or paths[published], PRECISIONS[recipe.precision])
    if not recipe.sample_every:
        return model.model, None
    return model.model, miniature.vae() if plan.course.tiny else loading.load_vae(paths[kind.vae_file])
