"""Pseudo data, and what the cached examples hold."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from boomvvt_core.host import sampling
from boomvvt_core.host.sampler_settings import SamplerSettings
from boomvvt_core.media.photo import read_photo
from boomvvt_core.miniature import rule_judge
from boomvvt_core.miniature.world import Part
from boomvvt_core.models import flow
from boomvvt_core.models.example import Example
from boomvvt_core.models.tiny.parts import file_of
from boomvvt_core.models.tiny.vae import tiny_vae
from boomvvt_core.models.wan_animate.components import conditions_of
from boomvvt_core.models.wan_animate.inputs import WindowPixels, build_inputs
from boomvvt_core.models.wan_animate.layout import MASK_FREE
from boomvvt_core.models.wan_animate.spec import VIDEO_PROMPT
from boomvvt_core.training.data.example_files import read_example, write_example
from boomvvt_core.training.data.manifest import read_manifest
from boomvvt_core.training.data.records import CachedExample, PseudoPair
from support.command import refusal, succeeds
from support.network import recording
from support.sets import lines, short_take, write_recipe


@pytest.fixture(scope="module")
def vae():
    return tiny_vae()


def first_example(folder, name):
    return read_example(read_manifest(folder / f"{name}.jsonl", CachedExample)[0].file)


def share_of(colour, vae, latents):
    """Of the pixels that `latents` decode to, those near `colour`."""
    return (np.abs(sampling.decode(vae, latents.float()).astype(int) - colour).max(axis=-1) < 40).mean()


def test_pseudo_pair_changes_the_top_and_nothing_else(small_set):
    pseudo = read_manifest(small_set / "pseudo-images.jsonl", PseudoPair)[0]
    take, _ = short_take(0)
    assert pseudo.labelled_by == f"model-labelled by {rule_judge.NAME}"
    for photo, image in zip(pseudo.pair.photos, pseudo.images, strict=True):
        change = np.abs(read_photo(image).astype(int) - read_photo(photo.image)).max(axis=2)
        assert change[take.parts(int(photo.id), take.worn) == Part.CLOTH].mean() > 60
        assert not change[:, :15].any()
        assert not change[-40:].any()


def test_edit_that_fails_verification_is_dropped_for_good(small_set, tmp_path):
    folder = shutil.copytree(small_set, tmp_path / "set")
    verdicts = []

    class Strict(rule_judge.Handler):
        def respond(self, question, pictures):
            if len(pictures) < 2:
                return super().respond(question, pictures)
            verdicts.append(not verdicts)
            return self.say(json.dumps({"reason": "three arms", "passed": verdicts[-1]}))

    with rule_judge.judging(Strict) as address:
        command = (
            "data",
            "pseudo-images",
            folder,
            "--changes=cross",
            "--models=tiny",
            f"--vlm-url={address}",
            "--vlm-model=m",
        )
        assert succeeds(*command) == succeeds(*command)
    assert verdicts == [True, False, False]
    assert [line["change"] for line in lines(folder / "pseudo-images.jsonl")] == ["cross"]
    assert [line["reason"] for line in lines(folder / "pseudo-images.omitted.jsonl")] == ["three arms"] * 2


def test_real_footage_is_the_answer_and_only_the_keyframes_show_its_garment(small_set, vae):
    worn = short_take(0)[0].worn.colour
    for stage in ("stage-1", "stage-2"):
        example = first_example(small_set, stage)
        given = example.inputs.conditioning[:, :, 1:]
        shown = example.inputs.appended[:, :, :1]
        assert share_of(worn, vae, given) < 0.005
        assert min(share_of(worn, vae, example.target[:, :, 1:]), share_of(worn, vae, shown)) > 0.05
        assert example.inputs.generate[:, :, 1:].all() == (stage == "stage-2")
    # In stage 2 the keyframe is the other photo, with its own pose, at the time of the frame that is asked for.
    assert example.times == (0, 1, 1)
    assert not torch.equal(shown, example.target[:, :, 1:])
    assert not torch.equal(*example.inputs.pose.unbind(2))

    try_on = first_example(small_set, "try-on")
    sheet, photo = try_on.references
    assert share_of(worn, vae, sheet) < 0.005 < 0.05 < min(share_of(worn, vae, part) for part in (photo, try_on.target))


def test_stage_1_model_makes_the_pseudo_videos_that_stage_3_trains_on(small_set, tmp_path, vae):
    folder = shutil.copytree(small_set, tmp_path / "set")
    recipe = write_recipe(
        tmp_path / "first.toml", folder / "stage-1.jsonl", {"appearance": {"rank": 2}}, learning_rate=1e-5
    )
    appearance = succeeds("train", recipe)["appearance"]
    with rule_judge.judging() as address:
        command = (
            "data",
            "pseudo-videos",
            folder,
            "--models=tiny",
            "--region=pose",
            f"--vlm-url={address}",
            "--vlm-model=m",
        )
        assert "is mask-free" in refusal(*command, "--appearance-lora", file_of("appearance"))
        assert succeeds(*command, "--appearance-lora", appearance, "--count=2", "--steps=3")["lines"] >= 1
    pseudo = lines(folder / "pseudo-videos.jsonl")[0]
    assert pseudo["garment"] != pseudo["clip"]["garment"]
    succeeds("data", "latents", folder, "stage-3", "--models=tiny")
    example = first_example(folder, "stage-3")
    worn = short_take(int(pseudo["id"].split("/")[-1][0]))[0].worn.colour
    assert 5 * share_of(worn, vae, example.inputs.conditioning[:, :, 1:]) < share_of(
        worn, vae, example.target[:, :, 1:]
    )
    both = {"appearance": {"rank": 2, "start": appearance}, "location": {"rank": 2}}
    assert set(succeeds("train", write_recipe(tmp_path / "last.toml", folder / "stage-3.jsonl", both))) == set(both)


def random_example(models, layout, frames=5):
    rng = np.random.default_rng(0)
    source, pose, truth = rng.integers(256, size=(3, frames, 32, 32, 3), dtype=np.uint8)
    faces = np.broadcast_to(np.linspace(0, 255, 512)[:, None] * (1, 0.5, 0), (frames, 512, 512, 3)).astype(np.uint8)
    inputs = build_inputs(
        layout, WindowPixels(source, pose, source[:0], {frames - 1: truth[-1]}, faces=faces), models.encode
    )
    text = models.encode_text(VIDEO_PROMPT)
    example = Example.of_video(
        inputs, truth, models.encode, text[0][0], models.see(truth[-1]).penultimate_hidden_states
    )
    return example, models.with_reference(text, truth[-1])


def test_training_calls_the_network_exactly_as_sampling_does(video_models):
    example, prompt = random_example(video_models, replace(MASK_FREE, faces="skipped"))
    model, calls = recording(video_models.model)
    sampled = replace(video_models, model=model).sample(
        prompt, example.inputs, SamplerSettings(1, 1, "euler", 5, 1000), 3
    )
    noise = flow.Noise(torch.ones(1), calls[0].x[:, :16], None)
    with flow.running(model, list(example.target.shape)):
        predicted = noise.latents - flow.velocity(model.model, example, noise.latents, noise)
        answer = model.model.process_latent_out(predicted)
        torch.testing.assert_close(answer[:, :, 1:], sampled, atol=1e-4, rtol=1e-4)
        # The sign of the target: a model that samples the answer in one step has no loss.
        solved = replace(example, tensors=example.tensors | {"target": answer})
        assert (
            flow.squared_error(model.model, solved, noise).mean()
            < 1e-8
            < flow.squared_error(model.model, example, noise).mean()
        )


def test_example_survives_its_file(video_models, tmp_path):
    example, _ = random_example(video_models, replace(MASK_FREE, appended="noised"))
    write_example(tmp_path / "a.safetensors", example)
    again = read_example(tmp_path / "a.safetensors").to(torch.device("cpu"))
    assert again.bucket == example.bucket
    assert torch.equal(again.tensors["text"], example.tensors["text"])
    for name, given in conditions_of(example.inputs).items():
        torch.testing.assert_close(conditions_of(again.inputs)[name], given, atol=0.03, rtol=0.002)
    assert (tmp_path / "a.safetensors").stat().st_size < example.inputs.faces.numel() / 10
