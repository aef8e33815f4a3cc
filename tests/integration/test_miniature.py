"""The shipped miniature set, and the means of remaking and measuring it."""

import sys

import numpy as np
import pytest
import torch

from boomvvt_core.cli import demo
from boomvvt_core.errors import UserError
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature import remake, rule_judge
from boomvvt_core.miniature.metrics import garment_error, post_error
from boomvvt_core.miniature.pretraining import transformers, vae_training
from boomvvt_core.miniature.runs import RUNS
from boomvvt_core.miniature.wardrobe import HUES, Top
from boomvvt_core.miniature.world import FRAMES, UNSEEN, Part, Take, numbered, product_photo
from boomvvt_core.models.qwen_edit.networks import tiny_image_model, tiny_image_text_encoder
from boomvvt_core.models.tiny.parts import SHIPPED
from boomvvt_core.models.tiny.vae import LATENT_FORMAT, tiny_vae
from boomvvt_core.models.wan_animate.networks import tiny_video_model
from boomvvt_core.training.recipe import read_recipe
from support.command import refusal, succeeds


def test_demo_shows_the_source_and_the_result_that_it_measured(tmp_path):
    printed = succeeds("demo", "-o", tmp_path / "demo.mp4")
    take, top = numbered(UNSEEN, demo.SCENE)
    frames = [frame[1::3, 1::3] for frame in open_clip(str(tmp_path / "demo.mp4")).frames()]
    for name, part in (("source_error", np.s_[:, :144]), ("garment_error", np.s_[:, -144:])):
        shown = garment_error({number: frame[part] for number, frame in enumerate(frames)}, take, top)
        assert shown == pytest.approx(printed[name], abs=2)
    assert "ends in .mp4" in refusal("demo", "-o", tmp_path / "demo.gif")


def test_set_is_small():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 15e6


def test_world_has_known_answers_and_errors_that_can_fail():
    for number in range(6):
        take, top = numbered(UNSEEN, number, post_share=1)
        truth, source = ({f: take.picture(f, worn) for f in range(0, FRAMES, 4)} for worn in (top, take.worn))
        assert garment_error(truth, take, top) == post_error(truth, take, top) == 0
        assert garment_error(source, take, top) > 30
        without_post = Take(take.scene, take.worn, take.trousers, take.wall_seed, None)
        assert post_error({f: without_post.picture(f, top) for f in truth}, take, top) == 1
        assert np.array_equal(*(p[8][~(take.garment(8) | take.garment(8, top))] for p in (truth, source)))
        assert (product_photo(top) != product_photo(top, back=True)).any(axis=2).mean() > 0.03
        assert (take.parts(8, top) == Part.POST).any()


def test_judge_fails_an_edit_of_the_wrong_colour():
    take, _ = numbered(UNSEEN, 0)
    red = take.picture(0, Top.named([HUES[0], "mint", "band", "cap", "hip"]))[30:130, 30:110, ::-1]
    verdicts = [rule_judge.answer(f"Change the top to a {hue} one", [red, red])["passed"] for hue in ("red", "blue")]
    assert verdicts == [True, False]


@torch.inference_mode(False)
def test_vae_as_trained_is_the_vae_that_core_runs(monkeypatch):
    monkeypatch.setattr(vae_training, "NOISE", 0)
    network = tiny_vae(trained=False).first_stage_model
    trainable = vae_training._Trainable(network)
    clip = torch.rand(1, 3, 9, 16, 16)
    with torch.no_grad():
        made, latents = trainable(clip.transpose(0, 2), stills=1)
        trainable.finish(LATENT_FORMAT)
        torch.testing.assert_close(
            LATENT_FORMAT.process_in(network.encode(clip)), latents.transpose(0, 2), atol=1e-3, rtol=0
        )
        torch.testing.assert_close(network.decode(network.encode(clip)), made.transpose(0, 2), atol=1e-3, rtol=0)


@torch.inference_mode(False)
def test_pretraining_lowers_each_loss(monkeypatch):
    pool = transformers.Pool
    monkeypatch.setattr(transformers, "Pool", lambda examples, **_: pool(examples, batch=2, uses=100, capacity=2))
    monkeypatch.setattr("boomvvt_core.miniature.pretraining.optimizer.WARM_UP", 1)
    coder = tiny_vae()
    losses = {"video": [], "image": []}
    with torch.enable_grad():
        video, image = (build(trained=False).model for build in (tiny_video_model, tiny_image_model))
        transformers.pretrain_animate(video, coder, 14, lambda _, loss: losses["video"].append(loss))
        transformers.pretrain_qwen(
            image, coder, tiny_image_text_encoder(), 14, lambda _, loss: losses["image"].append(loss)
        )
    assert all(min(values[-4:]) < 0.8 * values[0] for values in losses.values())


def test_every_job_of_the_remake_can_start_and_a_failure_names_its_log(tmp_path):
    (tmp_path / "logs").mkdir()
    waiting = remake._jobs(tmp_path, "http://127.0.0.1:1/v1")
    made = set()
    while ready := [job for job in waiting if made >= set(job.needs)]:
        waiting = [job for job in waiting if job not in ready]
        made = made | {job.makes for job in ready}
    assert not waiting
    for run in RUNS:
        assert all(path.resolve() in made for path in read_recipe(tmp_path / "runs" / f"{run}.toml").examples)

    first = tmp_path / "first"
    second = tmp_path / "second"
    touch = remake.Job([sys.executable, "-c", f"open({str(first)!r}, 'w')"], first)
    with pytest.raises(UserError, match=r"second\.log"):
        remake._run([remake.Job([sys.executable, "-c", "exit(1)"], second, [first]), touch], tmp_path, print)
    assert first.exists()
