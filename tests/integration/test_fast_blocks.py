"""Each real candidate that has a CPU path, on small models of core's classes."""

from dataclasses import replace
from functools import partial

import comfy.model_management
import comfy.ops
import pytest
import torch
from comfy.patcher_extension import WrappersMP
from comfy_extras.nodes_torch_compile import TorchCompileModel

from boomvvt_core.bench import random_files
from boomvvt_core.config import TryOnConfig
from boomvvt_core.host import autotune, fetched_weights, kernel_choices
from boomvvt_core.host.attention_kernels import ATTENTION, OVERRIDE, attention_kernels
from boomvvt_core.host.autotune import Kernel
from boomvvt_core.host.fast_blocks import COMPILED, MERGED_ONCE, candidates_for, with_fast_blocks
from boomvvt_core.host.loading import load_diffusion_model, with_speed_lora
from boomvvt_core.host.product_kernels import FP8_PRODUCTS, INT8_PRODUCTS
from boomvvt_core.host.sampler_settings import SamplerSettings
from boomvvt_core.host.sampling import sample
from boomvvt_core.models import tuned
from boomvvt_core.models.presets import specimens_of
from boomvvt_core.models.qwen_edit.components import QwenComponents, conditions_of
from boomvvt_core.models.qwen_edit.networks import small_qwen
from boomvvt_core.models.wan_animate import components
from boomvvt_core.models.wan_animate.backbone import TinyWanAnimate
from boomvvt_core.models.wan_animate.components import WanComponents
from boomvvt_core.models.wan_animate.layout import MASK_FREE
from boomvvt_core.models.wan_animate.networks import bare_animate
from boomvvt_core.models.wan_base.fast_vae import with_fast_vae
from boomvvt_core.models.wan_base.spec import WanSizes
from boomvvt_core.progress import silent
from support import random_models
from support.command import boomvvt
from support.steps import noise, window_of

TWO_STEPS = SamplerSettings(2, 1, "euler", 5, 1000)
TRACED = replace(COMPILED, function="aot_eager")  # Inductor would take a minute


def eager(*kernels):
    """They win whatever their time, since a CPU's says nothing of a card's."""
    return [replace(kernel, least_gain=-1e6) for kernel in kernels]


def choice():
    (only,) = kernel_choices.remembered()
    return only


def off_by(ours, plain):
    return ((ours - plain).norm() / plain.norm()).item()


@pytest.fixture(scope="module")
def fp8_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("wan") / "fp8.safetensors"
    network = bare_animate(WanSizes(width=256, feed_forward=512, layers=5)).diffusion_model
    random_files.write_fp8_file(network, path, fp8_products=False)
    return path


@pytest.fixture
def wan(fp8_file):
    """A scaled fp8 file under a LoRA, as the default is."""
    model = load_diffusion_model(fp8_file)
    return with_speed_lora(model, random_models.lora(model, 0))


@pytest.fixture
def window(video_models):
    """Samples a window with appended keyframes."""
    prompt, inputs = window_of(video_models, replace(MASK_FREE, faces="skipped"), [1, 8])
    prompt = [[noise(1, 8, 4096), prompt[0][1]]]

    def sampled(model, kernels=None, **changes):
        model = model if kernels is None else with_fast_blocks(model, WanComponents.blocks, kernels)
        given = replace(inputs, **changes)
        return components.sample_window(components.for_window(model, given, 0), prompt, given, TWO_STEPS, 0)

    return sampled


@pytest.fixture
def streamed(monkeypatch):
    """Core's own way with a card that is too small: it merges the LoRAs into each layer whenever that is used."""

    def load(models, **_):
        for model in models:
            model.patch_model(model.load_device, lowvram_model_memory=1)

    monkeypatch.setattr(comfy.model_management, "load_models_gpu", load)


def flash(model):
    return next(kernel for kernel in attention_kernels(model) if kernel.name == "flash attention")


@pytest.mark.parametrize("products", [FP8_PRODUCTS, INT8_PRODUCTS], ids=lambda kernel: kernel.name)
def test_wan_in_8_bits_errs_less_than_fp8_weights_and_keeps_its_lora(wan, window, products):
    plain = window(wan)
    ours = window(wan, eager(flash(wan), products))
    assert choice().kernels == ["flash attention", products.name]
    assert 0.1 < choice().trials[-1].error < 1
    assert 0 < off_by(ours, plain) < 0.03
    bare = window(wan.parent)
    assert ((ours - bare) * (plain - bare)).sum() / (plain - bare).square().sum() == pytest.approx(1, abs=0.3)
    assert torch.equal(window(wan, eager(flash(wan), products)), ours)  # the run that chose, and a later one
    assert torch.equal(window(wan), plain)


def test_qwen_in_8_bits_and_compiled():
    model = small_qwen(2, 2, (32, 48, 48))
    prompt = [[noise(1, 8, 32), conditions_of([noise(1, 16, 1, 8, 12, seed=1)])]]
    edit = partial(sample, positive=prompt, negative=prompt, like=noise(1, 16, 1, 8, 12), settings=TWO_STEPS, seed=0)
    kernels = eager(flash(model), INT8_PRODUCTS, TRACED)
    ours = edit(with_fast_blocks(model, QwenComponents.blocks, kernels))
    assert choice().kernels == [kernel.name for kernel in kernels]
    assert 0 < off_by(ours, edit(model)) < 0.02


@pytest.mark.parametrize("name", ["klein", "bernini"])
def test_the_other_models_in_8_bits_and_compiled(name, tmp_path):
    """klein's blocks change their input in place, which must not pass for a kernel's error."""
    specimen = specimens_of(name, small=True)[0]
    random_files.write_fp8_file(specimen.bare().diffusion_model, tmp_path / "model.safetensors", fp8_products=False)
    model = load_diffusion_model(tmp_path / "model.safetensors")
    torch.manual_seed(0)
    given = specimen.inputs(1, (96, 64)), replace(specimen.settings, steps=2, cfg=1), silent
    kernels = eager(flash(model), FP8_PRODUCTS, TRACED)
    ours = specimen.sample(with_fast_blocks(model, specimen.blocks, kernels), *given)
    assert choice().kernels == [kernel.name for kernel in kernels], choice()
    assert 0 < off_by(ours, specimen.sample(model, *given)) < 0.03


def test_compiled_blocks_follow_streamed_weights_and_other_windows_without_compiling_again(wan, window, streamed):
    counts = torch._dynamo.utils.counters["stats"]
    graphs = counts["unique_graphs"]
    fast = with_fast_blocks(wan, WanComponents.blocks, eager(flash(wan), TRACED))
    plain = window(wan)
    assert off_by(window(fast), plain) < 1e-5
    assert 0 < counts["unique_graphs"] - graphs < 12  # the pieces of one block
    graphs = counts["unique_graphs"]
    for changes in ({"times": (0, 1, 2, 3, 1, 1)}, {"appended": None, "times": (0, 1, 2, 3)}):
        changed = window(wan, **changes)
        assert off_by(window(fast, **changes), changed) < 1e-5 < off_by(plain, changed) / 10
    assert counts["unique_graphs"] == graphs
    assert choice().kernels == ["flash attention", "compiled blocks"]


def test_a_streamed_layers_lora_is_merged_once(wan, window, streamed, monkeypatch):
    monkeypatch.setattr(fetched_weights, "RAM_LEFT_FREE", 0)
    merges = []
    merge = comfy.lora.calculate_weight
    monkeypatch.setattr(comfy.lora, "calculate_weight", lambda *a, **b: merges.append(1) or merge(*a, **b))
    plain = window(wan)
    assert len(merges) == 2 * len(wan.patches)
    fast = with_fast_blocks(wan, WanComponents.blocks, eager(MERGED_ONCE))
    window(fast)
    merges.clear()
    assert off_by(window(fast), plain) < 1e-5
    assert not merges


def test_sparse_steps_run_on_the_chosen_kernels(wan, window):
    wanted = torch.zeros(4, 2, 2, dtype=bool).numpy()
    wanted[2:, 0] = True
    lengths = []

    def attend(queries, keys, values):
        lengths.append((queries.shape[2], keys.shape[2]))
        return flash(wan).function(queries, keys, values)

    ours = window(wan, eager(Kernel("noted", ATTENTION, attend), TRACED), wanted=wanted)
    assert choice().kernels == ["noted", "compiled blocks"]
    assert (4, 24) in lengths
    assert off_by(ours, window(wan, wanted=wanted)) < 1e-3


def test_a_wrong_kernel_is_dropped_and_doctor_says_so(wan, window):
    def without_scale(*given):
        return torch.nn.functional.scaled_dot_product_attention(*given, scale=1)

    assert torch.equal(window(wan, eager(Kernel("unscaled", ATTENTION, without_scale))), window(wan))
    printed = boomvvt("doctor")[1]
    assert "Wan 2.2 Animate on cpu: the plain kernels." in printed
    assert f"dropped  unscaled: {choice().trials[0].error:.2f} of the error allowed, it errs too much" in printed


def test_a_kernel_that_overflows_in_a_later_window_gives_way_within_the_step(wan, window):
    def overflowing(queries, keys, values):
        return flash(wan).function(queries, keys, values) / (queries.shape[2] == 24)

    fast = with_fast_blocks(wan, WanComponents.blocks, eager(Kernel("overflowing", ATTENTION, overflowing)))
    window(fast)
    assert choice().kernels == ["overflowing"]
    shorter = {"appended": None, "times": (0, 1, 2, 3)}
    assert torch.equal(window(fast, **shorter), window(wan, **shorter))
    assert not choice().kernels


def test_the_users_own_attention_and_compile_nodes_win(wan):
    assert {kernel.slot for kernel in candidates_for(wan)} >= {"attention", "products", "weights"}
    own = wan.clone()
    own.model_options["transformer_options"][OVERRIDE] = lambda attend, *given, **named: attend(*given, **named)
    assert ATTENTION not in {kernel.slot for kernel in candidates_for(own)}
    compiled = TorchCompileModel.execute(wan, "eager").result[0]
    assert with_fast_blocks(compiled, WanComponents.blocks) is compiled
    assert not wan.get_all_wrappers(WrappersMP.DIFFUSION_MODEL)


def test_layers_of_another_pack_keep_their_own_products(wan, window):
    """As GGUF's, which are a subclass that unpacks its own weights."""
    layer = wan.model.diffusion_model.blocks[0].ffn[0]
    layer.__class__ = type("Packed", (type(layer),), {})
    assert off_by(window(wan, eager(flash(wan), FP8_PRODUCTS, TRACED)), window(wan)) < 1e-4
    assert [trial.kernel for trial in choice().trials] == ["flash attention"]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_vae_in_channels_last(dtype, monkeypatch):
    monkeypatch.setattr(autotune.Kernel.__init__, "__defaults__", (-1e6,))
    vae = random_models.vae()
    vae.first_stage_model.to(dtype)
    vae.vae_dtype = dtype
    pictures = noise(9, 32, 48, 3).sigmoid()
    latents = vae.encode(pictures)
    decoded = vae.decode(latents)
    layouts = []
    last = vae.first_stage_model.decoder.head[-1]
    last.register_forward_pre_hook(lambda _, given: layouts.append(given[0].stride(1) == 1))
    fast = with_fast_vae(vae)
    tolerance = 1e-5 if dtype is torch.float32 else 0.05
    assert off_by(fast.encode(pictures), latents) < tolerance
    assert off_by(fast.decode(latents), decoded) < tolerance
    assert [each.kernels for each in kernel_choices.remembered()] == [["channels-last"]] * 2
    assert layouts[-1]
    assert torch.equal(vae.decode(latents), decoded)


def test_a_job_tunes_only_where_it_is_worth_it_and_allowed(monkeypatch):
    config = TryOnConfig()
    networks = TinyWanAnimate().components(config)
    assert networks.tuned(True) is networks
    monkeypatch.setattr(tuned, "is_worth_tuning", lambda model: True)
    networks = replace(networks)
    assert networks.tuned(False) is networks
    assert networks.tuned(True).model.get_all_wrappers(WrappersMP.DIFFUSION_MODEL)
    assert networks.tuned(True) is networks.tuned(True)
