"""Shortcuts that must change nothing, and core's own speed options under this pack's wrappers."""

import subprocess
import sys
import threading
from dataclasses import replace
from functools import partial

import comfy.ops
import numpy as np
import pytest
import torch
from comfy.ldm.modules import attention
from comfy.patcher_extension import WrappersMP
from comfy_extras.nodes_context_windows import ContextWindowsManualNode
from comfy_extras.nodes_torch_compile import TorchCompileModel

from boomvvt_core.bench import random_files
from boomvvt_core.bench.sizes import SMALL_WAN
from boomvvt_core.geometry import brightest
from boomvvt_core.host import sampling
from boomvvt_core.host.loading import load_diffusion_model
from boomvvt_core.host.sampler_settings import SamplerSettings
from boomvvt_core.masks.ops import distance_to, grow, soft_edged, touching
from boomvvt_core.media.lossless import pack, unpack
from boomvvt_core.models.tiny.vae import tiny_vae
from boomvvt_core.models.wan_animate import components
from boomvvt_core.models.wan_animate.inputs import build_inputs
from boomvvt_core.models.wan_animate.layout import GUIDED, MASK_FREE
from boomvvt_core.models.wan_animate.networks import bare_animate
from boomvvt_core.threads import WORKERS, ahead, in_parallel
from support import random_models
from support.steps import noise, pixels_of, window_of

TWO_STEPS = SamplerSettings(2, 1, "euler", 5, 1000)
APPENDED, PLAIN = (replace(layout, faces="skipped") for layout in (MASK_FREE, GUIDED))


def sampled(models, layout, keyframes):
    return models.sample(*window_of(models, layout, keyframes), TWO_STEPS, 0)


@pytest.mark.parametrize("layout", [GUIDED, MASK_FREE])
def test_faces_encoded_once_give_exactly_cores_result(video_models, layout):
    models = replace(video_models, model=random_models.video_model(with_faces=True))
    encoded = []
    models.model.model.diffusion_model.face_encoder.register_forward_hook(lambda *_: encoded.append(1))
    prompt, inputs = window_of(models, layout, [0], frames=1)
    ours = models.sample(prompt, inputs, TWO_STEPS, 0)
    assert len(encoded) == 1
    cores = components.sample_window(
        components.for_window(models.model, inputs, 0, False), prompt, inputs, TWO_STEPS, 0
    )
    assert len(encoded) == 3
    assert torch.equal(ours, cores)
    assert not torch.equal(ours, models.sample(prompt, replace(inputs, faces=None), TWO_STEPS, 0))


def test_a_compiled_model_follows_each_windows_keyframes(video_models):
    """Core's node drops the guards on every patch, so a graph is replayed for any window of the same shape."""
    compiled = replace(video_models, model=TorchCompileModel.execute(video_models.model, "eager").result[0])
    windows = [(APPENDED, [1, 8]), (APPENDED, [0, 4]), (PLAIN, [1]), (replace(APPENDED, appended_pose="none"), [1])]
    results = [sampled(video_models, *window) for window in windows]
    assert not torch.allclose(results[0], results[1], atol=1e-3)
    graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    for window, result in zip(windows, results, strict=True):
        torch.testing.assert_close(sampled(compiled, *window), result, atol=1e-4, rtol=1e-4)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] > graphs


def test_a_compiled_model_gets_its_faces_after_a_window_without(video_models):
    models = replace(video_models, model=random_models.video_model(with_faces=True))
    compiled = replace(models, model=TorchCompileModel.execute(models.model, "eager").result[0])
    for layout in (PLAIN, GUIDED):
        given = *window_of(models, layout, [0], frames=1), replace(TWO_STEPS, steps=1), 0
        torch.testing.assert_close(compiled.sample(*given), models.sample(*given), atol=1e-4, rtol=1e-4)


def test_faces_are_left_to_core_under_its_context_windows(video_models):
    manual = {"context_length": 2, "context_overlap": 0, "context_schedule": "standard_static", "context_stride": 1}
    model = ContextWindowsManualNode.execute(
        video_models.model, **manual, closed_loop=False, fuse_method="flat", dim=2, freenoise=False
    )
    inputs = window_of(video_models, GUIDED, [0], frames=1)[1]
    assert components.for_window(video_models.model, inputs, 0).get_all_wrappers(WrappersMP.APPLY_MODEL)
    assert not components.for_window(model.result[0], inputs, 0).get_all_wrappers(WrappersMP.APPLY_MODEL)


def test_the_commands_leave_room_for_dynamic_vram_to_start():
    """Its bindings look for their library once, when ComfyUI first imports them."""
    commands = "import sys, boomvvt_core.cli.try_on, boomvvt_core.cli.bench, boomvvt_core.bench.overhead"
    subprocess.run([sys.executable, "-c", f"{commands}; assert 'comfy_aimdo' not in sys.modules"], check=True)


@pytest.mark.parametrize("name", ["sub_quad", "split"])
def test_other_attention_back_ends_give_the_same_video(video_models, name):
    model = video_models.model.clone()
    calls = []

    def override(_, *given, **named):
        calls.append(1)
        return attention.get_attention_function(name)(*given, **named)

    model.model_options["transformer_options"]["optimized_attention_override"] = override
    other = sampled(replace(video_models, model=model), APPENDED, [1, 8])
    torch.testing.assert_close(other, sampled(video_models, APPENDED, [1, 8]), atol=1e-4, rtol=1e-4)
    assert calls


def test_fp8_products_keep_the_keyframes_times(video_models, tmp_path):
    random_files.write_fp8_file(bare_animate(SMALL_WAN).diffusion_model, tmp_path / "a.safetensors", True)
    model = load_diffusion_model(tmp_path / "a.safetensors")
    prompt, inputs = window_of(video_models, APPENDED, [1, 8])
    prompt = [[noise(1, 8, 4096), prompt[0][1]]]
    layers = list(model.model.diffusion_model.blocks.modules())
    quantised = [layer for layer in layers if isinstance(getattr(layer, "weight", None), comfy.ops.QuantizedTensor)]

    def result(inputs):
        return components.sample_window(components.for_window(model, inputs, 0), prompt, inputs, TWO_STEPS, 0)

    full = result(inputs)
    moved = result(replace(inputs, times=(0, 1, 2, 3, 1, 1)))
    for layer in quantised:  # core switches them off where there is no fp8 hardware
        layer._full_precision_mm = False
    in_fp8 = result(inputs)
    assert 0 < (in_fp8 - full).norm() < 0.1 * full.norm()
    assert (in_fp8 - full).norm() < (in_fp8 - moved).norm()


def test_the_reference_keyframe_is_encoded_once(video_models):
    lengths = []

    def encode(pictures):
        lengths.append(len(pictures))
        return video_models.encode(pictures)

    inputs = build_inputs(APPENDED, pixels_of([8, 1]), encode)
    assert sorted(lengths) == [1, 1, 1, 1, 9, 9]  # two keyframes, their poses, the video and its poses
    assert torch.equal(inputs.appended[:, :, 1:], inputs.conditioning[:, :, :1])


@pytest.mark.parametrize("seed", range(20))
def test_masks_worked_on_in_part_equal_those_worked_on_whole(seed):
    random = np.random.default_rng(seed)
    mask = np.zeros((90, 120), bool)
    pixels = random.uniform(0, 30)
    spots = [np.s_[y : y + 5, x : x + 5] for y, x in random.integers(0, (90, 120), (seed % 4, 2))]
    for spot in spots:
        mask[spot] = True
    assert np.array_equal(grow(mask, pixels), distance_to(mask) <= pixels)
    np.testing.assert_allclose(soft_edged(mask, pixels), (1 - distance_to(mask) / max(pixels, 1)).clip(0), atol=1e-5)
    assert np.array_equal(touching(mask, mask), mask)
    assert not touching(mask, ~mask).any()


def test_quick_pixel_conversions_are_exact():
    rgba = np.random.default_rng(0).integers(0, 256, (33, 47, 4), np.uint8)
    assert np.array_equal(unpack(pack(rgba)), rgba)
    assert np.array_equal(brightest(rgba[..., :3]), rgba[..., :3].max(axis=2))
    assert np.array_equal(sampling.to_pictures(sampling.to_tensor(rgba[..., :3])), rgba[..., :3])
    planar = noise(3, 2, 33, 47).movedim(0, -1)
    assert np.array_equal(sampling.to_pictures(planar), planar.mul(255).round().clamp(0, 255).byte())


@pytest.mark.parametrize("way", ["whole", "in tiles", "patched"])
def test_levels_that_become_floats_inside_the_vae_give_cores_latents(way, monkeypatch):
    vae = tiny_vae()
    if way == "patched":
        vae.encode = partial(vae.encode)
    if way == "in tiles":
        encode = vae.first_stage_model.encode

        def short_of_memory(pixels):
            if pixels.shape[-1] > 256:
                raise torch.OutOfMemoryError
            return encode(pixels)

        monkeypatch.setattr(vae.first_stage_model, "encode", short_of_memory)
    pictures = np.random.default_rng(0).integers(0, 256, (5, 16, 320, 3), np.uint8)[:, ::-1]
    cores = vae.encode(sampling.to_tensor(pictures))
    if way != "patched":
        monkeypatch.delattr(sampling, "to_tensor")
    assert torch.equal(sampling.encode(vae, pictures), cores)


@pytest.mark.parametrize("stream", [ahead, lambda items: in_parallel(abs, items)])
def test_threads_keep_the_order_read_little_ahead_and_end(stream):
    read = []
    before = set(threading.enumerate())

    def items():
        for number in range(100):
            read.append(number)
            yield number
        raise KeyError("the source's own error")

    results = stream(items())
    assert [next(results) for _ in range(20)] == list(range(20))
    assert len(read) <= 22 + WORKERS
    with pytest.raises(KeyError, match="own error"):
        list(results)
    abandoned = stream(range(100))
    next(abandoned)
    del abandoned
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
