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

from ..errors import UserError
from ..host import startup
from ..host.model_spec import check_file
from ..host.processes import processes
from ..models.qwen_edit.spec import IMAGE_MODEL_TO_TRAIN, QWEN
from ..models.wan_animate.spec import VIDEO_MODEL_TO_TRAIN, WAN
from ..progress import silent
from ..training.plan import Plan
from ..training.recipe import read_recipe
from .downloads import fetch
from .terminal import Bars, say

PRECISIONS = {"bf16": torch.bfloat16, "fp32": torch.float32}


def run(options: Namespace) -> None:
    # A full-size step leaves little of an 80 GB card to lose to fragmentation.
    os.environ.setdefault("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True")
    recipe = read_recipe(options.recipe)
    state = processes()
    plan = Plan.of(recipe, state.num_processes)
    with ExitStack() as held:
        if state.is_main_process:
            held.enter_context(_own(recipe.output))
            say(f"{len(plan.dataset.records)} examples, {plan.global_batch} a step, from step {plan.checkpoint.step()}")
        model, vae = _load(plan, options)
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
        raise UserError(f"Another run is training in {output}. Give this one another `output`.") from None
    for left_by_a_kill in output.rglob(".*.partial"):
        left_by_a_kill.unlink()
    return lock


def _load(plan: Plan, options: Namespace) -> tuple[Any, Any]:
    """The BaseModel, and the VAE if samples are wanted."""
    recipe = plan.recipe
    spec = QWEN if plan.dataset.layout is None else WAN
    startup.require_comfyui()
    if recipe.base:
        check_file(spec, recipe.base)
    published = VIDEO_MODEL_TO_TRAIN if spec is WAN else IMAGE_MODEL_TO_TRAIN
    needed = [] if recipe.base else [published]
    if recipe.sample_every:
        needed.append(spec.vae_file)
    if not (plan.dataset.tiny or options.allow_cpu):
        startup.require_gpu()
    paths = {} if plan.dataset.tiny else fetch(needed, options.yes)
    startup.start()
    from ..host import loading
    from ..models.qwen_edit.networks import tiny_image_model
    from ..models.tiny.vae import tiny_vae
    from ..models.wan_animate.networks import tiny_video_model

    dtype = PRECISIONS[recipe.precision]
    if plan.dataset.tiny and not recipe.base:
        model = tiny_image_model(dtype=dtype) if spec is QWEN else tiny_video_model(dtype=dtype)
    else:
        model = loading.load_for_training(recipe.base or paths[published], dtype)
    if not recipe.sample_every:
        return model.model, None
    return model.model, tiny_vae() if plan.dataset.tiny else loading.load_vae(paths[spec.vae_file])
