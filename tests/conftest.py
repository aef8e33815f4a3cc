import os
import shutil

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as the command line does, before torch is imported
if workers := os.environ.get("PYTEST_XDIST_WORKER_COUNT"):
    os.environ.setdefault("OMP_NUM_THREADS", str(max(os.cpu_count() // int(workers), 1)))

from pathlib import Path

import pytest
import torch
from playwright.sync_api import sync_playwright

from boomvvt_core.cache.disk import Cache
from boomvvt_core.host import model_files, startup
from boomvvt_core.miniature import rule_judge
from boomvvt_core.miniature.mannequin import LONG_SKIRT, SHORTS, VEST, Scene
from boomvvt_core.miniature.scene_files import save_scene
from boomvvt_core.pipeline import result
from support.command import succeeds
from support.sets import save_clips

# Many test files import ComfyUI, so it is started before they are collected.
startup.start(cpu=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay in one worker, with their fixtures. So do all that use the one ComfyUI."""
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group(
                "server" if "server" in item.fixturenames and "e2e" in item.path.parts else item.path.stem
            )
        )


@pytest.fixture(autouse=True)
def as_comfyui_runs_nodes(tmp_path, monkeypatch):
    import folder_paths

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    folder_paths.set_user_directory(str(tmp_path / "user"))
    with torch.inference_mode():
        yield


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "work")


@pytest.fixture(scope="session")
def samples():
    folder = Path(os.environ.get("BOOMVVT_SAMPLES", startup.PACK.parent / "shared" / "samples"))
    if not folder.is_dir():
        pytest.skip("the third-party sample footage is not part of the repository; set BOOMVVT_SAMPLES to its folder")
    return folder


@pytest.fixture(scope="session")
def sam_weights():
    model_files.path_of(model_files.TRACKER)  # a job that uses SAM uses this too
    return model_files.path_of(model_files.SAM)


@pytest.fixture(scope="session")
def look_weights():
    return model_files.path_of(model_files.DINOV2)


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
    with rule_judge.judging() as address:
        judged = f"--vlm-url={address}", f"--vlm-model={rule_judge.NAME}"
        succeeds("data", "pseudo-images", folder, "--changes=intra", "--models=tiny", *judged)
    for recipe in ("try-on", "stage-1", "stage-2"):
        succeeds("data", "latents", folder, recipe, "--draws=2", "--models=tiny")
    return folder


@pytest.fixture
def renders(monkeypatch):
    """Each job's render, to see the frames before they are encoded."""
    written = []
    write = result.write_video

    def noting(render, *rest):
        written.append(render)
        write(render, *rest)

    monkeypatch.setattr(result, "write_video", noting)
    return written


@pytest.fixture
def sampled(monkeypatch):
    """The stage of each run of a diffusion model, such as "Window 2 of 3 (...)" or "Dressing frames 0, 8"."""
    from boomvvt_core.host import sampling

    stages = []
    sample = sampling.sample

    def noting(*given, **named):
        stages.extend(getattr(given[-1], "args", ()))  # a self-check names no stage
        return sample(*given, **named)

    monkeypatch.setattr(sampling, "sample", noting)
    return stages


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
