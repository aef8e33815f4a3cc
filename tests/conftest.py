import os

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as the command line does, before torch is imported

from pathlib import Path

import pytest
import torch

from boomvvt_core.host import catalogue, files, startup
from boomvvt_core.kept.store import Store
from boomvvt_core.miniature import judge
from boomvvt_core.miniature.files import save_scene
from boomvvt_core.miniature.mannequin import LONG_SKIRT, SHORTS, VEST, Scene
from boomvvt_core.pipeline import exports
from support.command import succeeds
from support.served import page, prompts, server  # noqa: F401
from support.sets import save_clips

# Many test files import ComfyUI, so it is started before they are collected.
startup.start(cpu=True)


@pytest.fixture(autouse=True)
def as_comfyui_runs_nodes(tmp_path, monkeypatch):
    import folder_paths

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    folder_paths.set_user_directory(str(tmp_path / "user"))
    with torch.inference_mode():
        yield


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "work")


@pytest.fixture(scope="session")
def samples():
    folder = Path(os.environ.get("BOOMVVT_SAMPLES", startup.PACK.parent / "shared" / "samples"))
    if not folder.is_dir():
        pytest.skip("the third-party sample footage is not part of the repository; set BOOMVVT_SAMPLES to its folder")
    return folder


@pytest.fixture(scope="session")
def sam_weights():
    return files.find(catalogue.SAM) or files.download(catalogue.SAM)


@pytest.fixture(scope="session")
def look_weights():
    return files.find(catalogue.DINOV2) or files.download(catalogue.DINOV2)


@pytest.fixture(scope="session")
def image_models():
    from support import random_models

    return random_models.image_models()


@pytest.fixture(scope="session")
def video_models():
    from support import random_models

    return random_models.video_models()


@pytest.fixture
def scene_files(tmp_path):
    (tmp_path / "in").mkdir()
    return save_scene(Scene(frames=9), [SHORTS, VEST], LONG_SKIRT, tmp_path / "in")


@pytest.fixture(scope="session")
def small_set(tmp_path_factory):
    """Three clips, through every step that needs no trained LoRA."""
    folder = tmp_path_factory.mktemp("set")
    succeeds("data", "clips", folder, save_clips(tmp_path_factory.mktemp("clips"), 3), "--region=pose")
    succeeds("data", "pairs", folder)
    with judge.judging() as address:
        judged = f"--vlm-url={address}", f"--vlm-model={judge.NAME}"
        succeeds("data", "pseudo-images", folder, "--changes=intra", "--models=tiny", *judged)
    for recipe in ("try-on", "stage-1", "stage-2"):
        succeeds("data", "latents", folder, recipe, "--draws=2", "--models=tiny")
    return folder


@pytest.fixture
def renders(monkeypatch):
    """Each job's render, to see the frames before they are encoded."""
    written, write = [], exports.write_video
    monkeypatch.setattr(exports, "write_video", lambda render, *rest: (written.append(render), write(render, *rest)))
    return written


@pytest.fixture
def sampled(monkeypatch):
    """The stage of each run of a diffusion model, such as "Window 2 of 3 (...)" or "Dressing frames 0, 8"."""
    from boomvvt_core.host import sampling

    stages, sample = [], sampling.sample
    monkeypatch.setattr(sampling, "sample", lambda *given: (stages.append(given[-2]), sample(*given))[1])
    return stages
