"""The metrics, against other implementations and closed forms. The networks are the real ones, with random weights."""

import os
import shutil

import numpy as np
import pytest
import torch
from skimage.metrics import structural_similarity
from torchmetrics.functional.image import learned_perceptual_image_patch_similarity

from boomvvt_core.evaluation import weights as published
from boomvvt_core.evaluation.distribution import Frechet, clip_ends, clips_of
from boomvvt_core.evaluation.networks import as_tensor, load_i3d, resnext_3d
from boomvvt_core.evaluation.videos import open_video
from boomvvt_core.media.clip import open_clip
from support.command import refusal, succeeds
from support.metric_weights import save_metric_weights
from support.results import frames_of, save

SQUEEZE = published.LPIPS_BACKBONES["squeeze"]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save_metric_weights(tmp_path_factory.mktemp("weights"))


@pytest.fixture
def score(tmp_path, weights):
    def scored(results, truth, metrics):
        folders = "--results", results, "--truth", truth, "-o", tmp_path / "out", "--weights", weights
        return succeeds("eval", *folders, "--metrics", metrics)

    return scored


def test_ssim_agrees_with_scikit_image_and_every_video_counts_alike(tmp_path, score):
    means = []
    noise = np.random.default_rng(0)
    for number, count in enumerate((2, 11)):
        truth = frames_of(number, count)
        results = [(f + noise.normal(0, 20 * number, f.shape)).clip(0, 255).astype(np.uint8) for f in truth[::-1]]
        save(truth, tmp_path / "truth" / str(number))
        save(results, tmp_path / "results" / str(number))
        wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255, "channel_axis": 2}
        means.append(np.mean([structural_similarity(*both, **wang) for both in zip(results, truth, strict=True)]))
    assert score(tmp_path / "results", tmp_path / "truth", "ssim")["ssim"] == pytest.approx(np.mean(means), abs=2e-5)


def test_lpips_agrees_with_torchmetrics_own_loading(tmp_path, score, weights, monkeypatch):
    results = frames_of(0, 2)
    truth = frames_of(0, 2, dressed=False)
    folders = save(results, tmp_path / "results"), save(truth, tmp_path / "truth")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    (cache := tmp_path / "torch" / "hub" / "checkpoints").mkdir(parents=True)
    shutil.copy(weights / SQUEEZE.name, cache)
    batches = (2 * torch.cat(list(map(as_tensor, frames))).cpu() - 1 for frames in (results, truth))
    expected = float(learned_perceptual_image_patch_similarity(*batches, net_type="squeeze"))
    assert score(*folders, "lpips")["lpips"] == pytest.approx(expected, rel=1e-4)
    assert expected > 0.001
    assert published.cached(SQUEEZE) == cache / SQUEEZE.name


def frechet(real, made):
    sums = Frechet(real.shape[1])
    for features, is_real in ((real, True), (made, False)):
        for part in np.array_split(features, 3):
            sums.add(torch.from_numpy(part), is_real)
    return sums.distance()


def test_frechet_distance_agrees_with_the_closed_form_for_two_dimensions():
    rng = np.random.default_rng(0)
    # So far from the origin, float32 sums would have no digit left for the covariance.
    real, made = (rng.normal(size=(50, 2)) @ rng.normal(size=(2, 2)) + 1e4 + shift for shift in (0, 2))
    a = np.cov(real.T)
    b = np.cov(made.T)
    root = np.sqrt(np.trace(a @ b) + 2 * np.sqrt(np.linalg.det(a @ b)))
    expected = np.square(real.mean(axis=0) - made.mean(axis=0)).sum() + np.trace(a + b) - 2 * root
    assert frechet(real, made) == pytest.approx(expected, rel=1e-6)


def test_frechet_distance_agrees_with_the_closed_form_with_fewer_samples_than_features():
    real = np.random.default_rng(0).normal(size=(9, 200))
    centred = real - real.mean(axis=0)
    expected = 200 * 0.5**2 + (3 - 1) ** 2 * np.trace(np.cov(real.T))
    assert frechet(real, real.mean(axis=0) + 0.5 + 3 * centred) == pytest.approx(expected, rel=1e-5)
    assert 0 <= frechet(real, real) < 1e-3


@pytest.mark.parametrize("seed", range(50))
def test_clips_cover_every_frame_with_the_fewest(seed):
    length, extra = np.random.default_rng(seed).integers((1, 0), (20, 100)).tolist()
    clips = [range(end - length, end) for end in clip_ends(length + extra, length)]
    assert set().union(*clips) == set(range(length + extra))
    assert len(clips) == -(-(length + extra) // length)


@pytest.mark.parametrize("name", ["video.mp4", "frames"])
def test_clips_reach_the_network_in_order_in_rgb_and_within_one(tmp_path, name):
    frames = [np.full((64, 48, 3), (255, 10 * number, 0), np.uint8) for number in range(23)]
    clips = torch.cat(list(clips_of(open_video(save(frames, tmp_path / name)), range(23), 10))).cpu()
    assert clips.shape == (3, 3, 10, 224, 224)
    red, green, blue = clips.mean(dim=(3, 4)).movedim(1, 0)
    assert np.allclose(red, 1, atol=0.03)
    assert np.allclose(blue, -1, atol=0.03)
    assert ((green + 1) * 12.75).round().tolist() == [list(range(first, first + 10)) for first in (0, 10, 13)]


def test_spoiling_only_the_frames_after_the_tenth_changes_vfid(tmp_path, score):
    frames = frames_of(0, 14)
    truth = save(frames, tmp_path / "truth")
    spoiled = save(frames[:10] + [255 - f for f in frames[10:]], tmp_path / "a")
    same = score(truth, truth, "vfid_i3d")
    changed = score(spoiled, truth, "vfid")
    assert same["vfid_i3d"] < 1e-3 * changed["vfid_i3d"]
    assert min(changed["vfid_i3d"], changed["vfid_resnext"]) > 0.1
    assert "2 clips a side of 10 frames" in changed["protocol"]["vfid_resnext"]
    assert "Too few samples to estimate a covariance of 2048" in changed["protocol"]["vfid_resnext"]


def test_same_frames_as_mp4_and_as_png_score_alike(tmp_path, score):
    truth = save(frames_of(0, 17, dressed=False), tmp_path / "truth")
    video = save(frames_of(0, 17), tmp_path / "a.mp4")
    as_mp4 = score(video, truth, "ssim,lpips,fvd")
    assert as_mp4 == score(save(list(open_clip(str(video)).frames()), tmp_path / "decoded"), truth, "ssim,lpips,fvd")
    assert min(as_mp4["lpips"], as_mp4["fvd"]) > 0
    never_encoded = score(save(frames_of(0, 17), tmp_path / "drawn"), truth, "ssim")
    assert as_mp4["ssim"] == pytest.approx(never_encoded["ssim"], abs=0.02)


def test_resnext_has_the_published_shapes():
    """From Hara et al.'s models/resnext.py."""
    with torch.device("meta"):
        network = resnext_3d().eval()
        shapes = {key: tuple(value.shape) for key, value in network.state_dict().items()}
        assert network.conv1(torch.empty(1, 3, 10, 224, 224)).shape == (1, 64, 10, 112, 112)
        assert network.layer2(torch.empty(1, 256, 5, 56, 56)).shape == (1, 512, 3, 28, 28)
    assert shapes["conv1.weight"] == (64, 3, 7, 7, 7)
    assert shapes["layer3.22.conv2.weight"] == (512, 16, 3, 3, 3)
    assert shapes["layer4.0.downsample.0.weight"] == (2048, 1024, 1, 1, 1)


def test_i3d_normalises_as_its_weights_were_trained(weights):
    layers = [layer for layer in load_i3d(weights / "i3d.pt").modules() if isinstance(layer, torch.nn.BatchNorm3d)]
    assert {(layer.eps, layer.training) for layer in layers} == {(1e-3, False)}


class _Trap:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


def test_missing_partial_or_unsafe_weights_are_an_error(tmp_path, weights, monkeypatch):
    video = save(frames_of(0, 17), tmp_path / "a.mp4")
    folder = tmp_path / "weights"
    job = "eval", "--results", video, "--truth", video, "-o", tmp_path / "out"
    folder.mkdir()
    said = refusal(*job, "--weights", folder)
    assert all(file.url in said for file in (published.I3D, published.RESNEXT, SQUEEZE))

    whole = torch.load(weights / "i3d.pt")
    for content in ({key: value for key, value in whole.items() if "Mixed_5c" not in key}, _Trap(tmp_path / "sprung")):
        torch.save(content, folder / "i3d.pt")
        assert "does not hold the weights of I3D" in refusal(*job, "--weights", folder, "--metrics=fvd")
    assert not (tmp_path / "sprung").exists()
    torch.save(whole, folder / SQUEEZE.name)
    assert "does not hold the weights of LPIPS" in refusal(*job, "--weights", folder, "--metrics=lpips")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "torch"))
    assert "Pass --yes to download them" in refusal(*job, "--metrics=lpips")
    assert not (tmp_path / "out").exists()
