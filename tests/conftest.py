import os

os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as the command line does, before torch is imported

from pathlib import Path

import pytest
import torch

from boomvvt_core.host import catalogue, files, startup
from boomvvt_core.miniature.files import save_scene
from boomvvt_core.miniature.mannequin import LONG_SKIRT, SHORTS, VEST, Scene

# Many test files import ComfyUI, so it is started before they are collected.
startup.start(cpu=True)


@pytest.fixture(autouse=True)
def as_comfyui_runs_nodes(tmp_path):
    import folder_paths

    folder_paths.set_user_directory(str(tmp_path / "user"))
    with torch.inference_mode():
        yield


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
def image_models():
    from boomvvt_core.host import miniature

    return miniature.image_models()


@pytest.fixture(scope="session")
def video_models():
    from boomvvt_core.host import miniature

    return miniature.video_models()


@pytest.fixture
def scene_files(tmp_path):
    (tmp_path / "in").mkdir()
    return save_scene(Scene(frames=9), [SHORTS, VEST], LONG_SKIRT, tmp_path / "in")
