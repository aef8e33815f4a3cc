import json
import signal
import subprocess
import sys

import comfy.sd
import comfy.utils
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from boomvvt_core.host import small_models
from boomvvt_core.host.lora_keys import read_lora
from boomvvt_core.host.loras import apply_loras
from boomvvt_core.host.startup import PACK
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.server import until
from boomvvt_core.models import flow
from boomvvt_core.models.example import Example
from boomvvt_core.models.qwen_edit.networks import tiny_image_model
from boomvvt_core.models.qwen_edit.spec import QWEN
from boomvvt_core.models.tiny.parts import TINY_HEADS
from boomvvt_core.models.wan_animate.layout import from_metadata
from boomvvt_core.models.wan_animate.networks import tiny_video_model
from boomvvt_core.models.wan_animate.spec import WAN
from boomvvt_core.training.adapters import add_adapters, weights_of
from boomvvt_core.training.data_order import DataOrder
from boomvvt_core.training.dataset import Dataset
from boomvvt_core.training.learner import Learner
from boomvvt_core.training.recipe import Adapter, read_recipe
from support import random_models
from support.command import ONE_THREAD, boomvvt, on_two_processes, refusal, succeeds
from support.sets import write_recipe

APPEARANCE = {"appearance": {"rank": 2}}
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def with_gradients(as_comfyui_runs_nodes):
    with torch.inference_mode(False), torch.enable_grad():
        yield


@pytest.fixture
def recipe(small_set, tmp_path):
    def written(name, adapters=APPEARANCE, stage="stage-1", **keys):
        return write_recipe(tmp_path / f"{name}.toml", small_set / f"{stage}.jsonl", adapters, **keys)

    return written


def trained(recipe_file, name="appearance"):
    return load_file(succeeds("train", recipe_file)[name])


def losses(output):
    return {event.step: event.value for event in EventAccumulator(str(output / "tensorboard")).Reload().Scalars("loss")}


def stir(learner):
    """New adapters do nothing, and half of their gradients are zero."""
    generator = torch.Generator().manual_seed(1)
    for weight in learner.trained.values():
        weight.data += 0.05 * torch.randn(weight.shape, generator=generator)
    return learner


def test_killed_run_resumes_to_the_same_weights_as_an_unbroken_one(recipe, tmp_path):
    keys = {"checkpoint_every": 2, "snapshot_every": 2, "warm_up": 3, "gradient_checkpointing": False}
    command = [sys.executable, "-m", "boomvvt_core", "train", recipe("killed", steps=10_000, **keys)]
    with subprocess.Popen(command, env=ONE_THREAD) as process:
        until(lambda: (tmp_path / "killed" / "checkpoint.safetensors").exists() or process.poll() is not None)
        assert "Another run is training" in refusal(*command[3:])
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "killed" / "appearance.safetensors").exists()
    steps = max(int(path.stem[-6:]) for path in (tmp_path / "killed" / "snapshots").glob("app*")) + 5
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as the killed run had, since threads change the order of sums
    try:
        code, _, said = boomvvt("train", recipe("killed", steps=steps, **keys))
        unbroken = trained(recipe("unbroken", steps=steps, **keys))
    finally:
        torch.set_num_threads(threads)
    assert code == 0
    assert "from step 0" not in said
    torch.testing.assert_close(load_file(tmp_path / "killed" / "appearance.safetensors"), unbroken, atol=0, rtol=0)
    assert list(losses(tmp_path / "unbroken")) == list(range(1, steps + 1))


@pytest.mark.parametrize(("name", "stage"), [("appearance", "stage-1"), ("try-on", "try-on")])
def test_two_processes_agree_with_one_at_the_same_global_batch(recipe, tmp_path, name, stage):
    keys = {"adapters": {name: {"rank": 2}}, "stage": stage, "learning_rate": 1e-3}
    shared, said = on_two_processes("train", recipe("two", accumulation=2, **keys))
    assert "4 a step" in said
    alone = trained(recipe("one", batch=4, **keys), name)
    halved = trained(recipe("half", batch=2, **keys), name)

    def distance(other):
        return max((alone[key] - other[key]).abs().mean() for key in alone)

    assert distance(load_file(shared[name])) < 2e-5 < 2e-4 < distance(halved)
    assert losses(tmp_path / "two") == pytest.approx(losses(tmp_path / "one"), rel=1e-4)


@pytest.mark.parametrize("stage", ["stage-1", "try-on"])
def test_checkpointing_leaves_gradients_unchanged(recipe, stage):
    name, build = ("try-on", tiny_image_model) if stage == "try-on" else ("appearance", tiny_video_model)
    example = Dataset.of(read_recipe(recipe("r", {name: {"rank": 2}}, stage))).example(0).to(CPU)
    gradients = []
    runs = []
    for checkpointing in (False, True):
        model = build().model
        add_adapters(model.diffusion_model, {name: Adapter(rank=2)}, {}, 0)
        learner = stir(Learner(model, checkpointing))
        inner = next(layer for path, layer in model.named_modules() if path.endswith("attn.norm_q"))
        inner.register_forward_hook(lambda *_, on=checkpointing: runs.append(on))
        with flow.differentiable():
            learner(example, flow.Noise.drawn(example, [0.8], [0])).sum().backward()
        gradients.append({key: weight.grad for key, weight in learner.trained.items()})
    assert runs == [False, True, True]
    assert all(gradient is not None for gradient in gradients[0].values())  # or several GPUs would fail
    torch.testing.assert_close(*gradients)


def test_stage_2_leaves_appearance_unchanged_but_active_and_stage_3_moves_both(recipe, tmp_path):
    first = succeeds("train", recipe("first"))["appearance"]
    kept = {"appearance": {"rank": 2, "start": first, "frozen": True}, "location": {"rank": 3}}
    second = succeeds("train", recipe("second", kept, "stage-2"))
    torch.testing.assert_close(load_file(second["appearance"]), load_file(first), atol=0, rtol=0)
    assert all(weight.any() for key, weight in load_file(second["location"]).items() if "self_attn" in key)
    layouts = [from_metadata(read_lora(tmp_path / "second" / f"{name}.safetensors").metadata, "") for name in kept]
    assert [layout.blacked_out for layout in layouts] == ["clothes", "nothing"]
    succeeds("train", recipe("alone", {"location": {"rank": 3}}, "stage-2"))
    succeeds("train", recipe("blank", kept | {"appearance": {"rank": 2}}, "stage-2"))
    alone, blank, active = (losses(tmp_path / name)[1] for name in ("alone", "blank", "second"))
    assert alone == pytest.approx(blank, rel=1e-5)
    assert alone != pytest.approx(active, rel=1e-5)

    both = {"appearance": {"rank": 2, "start": first}, "location": {"rank": 3, "start": second["location"]}}
    for name, path in succeeds("train", recipe("third", both, "stage-2", steps=1, learning_rate=1e-4)).items():
        before = load_file(both[name]["start"])
        after = load_file(path)
        assert 0 < max((before[key] - after[key]).abs().max() for key in before) < 2e-4


@pytest.mark.parametrize("stage", ["stage-1", "try-on"])
def test_saved_lora_gives_the_same_output_in_training_and_through_either_loader(recipe, tmp_path, stage):
    name, kind = ("try-on", QWEN) if stage == "try-on" else ("appearance", WAN)
    build, layers = (tiny_image_model, None) if stage == "try-on" else (tiny_video_model, ["ffn", "patch_embedding"])
    example = Dataset.of(read_recipe(recipe("r", {name: {"rank": 2}}, stage))).example(0).to(CPU)
    noise = flow.Noise.drawn(example, [0.8], [0])
    in_training = build().model
    bare = build()
    add_adapters(in_training.diffusion_model, {name: Adapter(rank=2, alpha=3, layers=layers)}, {}, 0)
    stir(Learner(in_training, False))
    save_file(weights_of(in_training.diffusion_model, name), file := tmp_path / "lora.safetensors")

    @torch.no_grad()
    def output(model):
        with flow.running(model, list(example.target.shape)):
            return flow.velocity(model.model, example, noise.latents, noise)

    with torch.no_grad():
        expected = flow.velocity(in_training, example, noise.latents, noise)
    ours = output(apply_loras(bare, kind, [(read_lora(file), 1)]))
    cores = output(comfy.sd.load_lora_for_models(bare, None, comfy.utils.load_torch_file(str(file)), 1, 0)[0])
    assert torch.equal(ours, cores)
    torch.testing.assert_close(ours, expected, atol=1e-3, rtol=1e-3)
    assert (output(bare) - expected).abs().mean() > 0.01


def test_bf16_run_moves_its_adapters_and_writes_a_sample_and_its_layout(recipe, tmp_path):
    keys = {"precision": "bf16", "sequential_rope": True, "sample_every": 5}
    lora = read_lora(tmp_path.joinpath(succeeds("train", recipe("run", **keys))["appearance"]))
    assert from_metadata(lora.metadata, "").appended_time == "sequential"
    assert all(weight.dtype == torch.float32 and weight.any() for key, weight in lora.weights.items() if "ffn" in key)
    assert len(open_clip(str(tmp_path / "run" / "samples" / "000002.mp4"))) == 5


def test_base_file_trains_through_cores_loader_as_the_built_in_model_does(recipe, tmp_path):
    config = json.dumps({"transformer": {"num_heads": TINY_HEADS, "text_dim": small_models.TEXT_WIDTH}})
    save_file(tiny_video_model().model.diffusion_model.state_dict(), tmp_path / "wan.safetensors", {"config": config})
    torch.testing.assert_close(trained(recipe("loaded", base=tmp_path / "wan.safetensors")), trained(recipe("built")))
    wrong = recipe("wrong", {"try-on": {"rank": 2}}, "try-on", base=tmp_path / "wan.safetensors")
    assert "needs Qwen-Image-Edit" in refusal("train", wrong)


def test_faces_train_through_checkpointed_blocks_and_an_fp8_base_gets_fp32_adapters():
    model = random_models.video_model(with_faces=True).model
    shapes = {"target": (16, 2, 4, 4), "conditioning": (16, 2, 4, 4), "generate": (4, 2, 4, 4), "pose": (16, 1, 4, 4)}
    shapes |= {"faces": (3, 1, 512, 512), "text": (4, 32), "seen": (2, 1280)}
    example = Example({name: torch.rand(1, *shape) for name, shape in shapes.items()}, (0, 1))
    layer = model.diffusion_model.blocks[0].self_attn.q.to(torch.float8_e4m3fn)
    layer.comfy_cast_weights = True
    add_adapters(model.diffusion_model, {"appearance": Adapter(rank=2)}, {}, 0)
    learner = stir(Learner(model, True))
    with flow.differentiable():
        learner(example, flow.Noise.drawn(example, [0.8], [0])).sum().backward()
    assert all(w.dtype == torch.float32 and w.grad.isfinite().all() and w.grad.any() for w in learner.trained.values())


def test_any_split_of_a_step_has_the_same_draws_and_an_epoch_has_every_example():
    rng = np.random.default_rng(0)
    for seed in range(60):
        buckets = rng.choice(list("abcd"), rng.integers(1, 40)).tolist()
        processes, batch, accumulation = rng.integers(1, 4, 3).tolist()
        order = DataOrder(buckets, processes * batch * accumulation, seed)
        seen = []
        mixed = 0
        for step in range(order.steps_in_epoch, 2 * order.steps_in_epoch):
            parts = [part for process in range(processes) for part in order.batches(step, process, processes, batch)]
            assert [draw for part in parts for draw in part] == DataOrder(buckets, order.size, seed).draws(step)
            assert all(len(part) <= batch and len({buckets[d.example] for d in part}) == 1 for part in parts)
            assert all(0 < draw.share <= 1 for draw in order.draws(step))
            seen += [draw.example for draw in order.draws(step)]
            mixed += len({buckets[draw.example] for draw in order.draws(step)}) > 1
        assert set(seen) == set(range(len(buckets)))
        assert len(seen) < len(buckets) + order.size
        assert mixed < len(set(buckets))


def test_shipped_recipes_have_the_papers_values():
    recipes = {path.stem: read_recipe(path) for path in (PACK / "recipes").glob("*.toml")}
    assert {(r.learning_rate, r.batch, r.precision) for r in recipes.values()} == {(1e-4, 1, "bf16")}
    assert {name: (r.steps, {n: (a.rank, a.frozen) for n, a in r.adapters.items()}) for name, r in recipes.items()} == {
        "try-on": (20_000, {"try-on": (64, False)}),
        "stage-1": (10_000, {"appearance": (128, False)}),
        "stage-2": (20_000, {"appearance": (128, True), "location": (64, False)}),
        "stage-3": (5_000, {"appearance": (128, False), "location": (64, False)}),
    }


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learning_rte": 1}, "unknown key 'learning_rte'"),
        ({"adapters": {"appearance": {"rank": 2, "freeze": True}}}, "unknown key 'adapters.appearance.freeze'"),
        ({"adapters": {"apperance": {"rank": 2}}}, "adapters.apperance"),
        ({"steps": 0}, "steps: Input should be greater"),
        ({"adapters": {"appearance": {"rank": 2, "frozen": True}}}, "has no `start`"),
        ({"adapters": {"try-on": {"rank": 2}}}, "cannot be trained on examples for the video model"),
        ({"adapters": {"appearance": {"rank": 2, "layers": ["attn1"]}}}, "no layer 'attn1'"),
        ({"stage": "stage-3"}, "`boomvvt data latents` makes it"),
    ],
)
def test_bad_recipe_is_refused(recipe, keys, message):
    assert message in refusal("train", recipe("bad", **keys))


def test_no_earlier_run_is_overwritten_or_mixed_into(recipe, small_set, tmp_path):
    result = tmp_path.joinpath(succeeds("train", recipe("run"))["appearance"])
    saved = result.read_bytes()
    assert "a run with other seed, global batch" in refusal("train", recipe("run", seed=1, batch=2))
    assert "a run with other examples" in refusal("train", recipe("run", stage="stage-2"))
    assert "already at step 2" in refusal("train", recipe("run", steps=1))
    assert "would overwrite" in refusal("train", recipe("run", {"appearance": {"rank": 2, "start": result}}))
    assert "has rank 2" in refusal("train", recipe("next", {"appearance": {"rank": 4, "start": result}}))
    mixed = [small_set / "stage-1.jsonl", small_set / "stage-2.jsonl"]
    assert "differ in model or layout" in refusal("train", write_recipe(tmp_path / "mixed.toml", mixed, APPEARANCE))
    (tmp_path / "run" / "checkpoint.safetensors").unlink()
    assert "would be overwritten" in refusal("train", recipe("run"))
    assert result.read_bytes() == saved
