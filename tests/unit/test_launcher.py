"""run.py's choices, and `serve`'s."""

import runpy
import shutil
import subprocess

import pytest

from boomvvt_core.cli import serve
from boomvvt_core.host.startup import PACK, require_comfyui


def launcher_in(folder):
    folder.mkdir(parents=True)
    return runpy.run_path(shutil.copy(PACK / "run.py", folder))


def git(*arguments, cwd):
    subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=", *arguments], cwd=cwd, check=True)


@pytest.mark.parametrize("place", ["clone", "Documents/custom_nodes/pack"])
def test_the_tested_tag_is_cloned_and_not_the_newest(tmp_path, monkeypatch, place):
    monkeypatch.delenv("COMFYUI_PATH", raising=False)
    launcher = launcher_in(tmp_path / place)
    (origin := tmp_path / "origin").mkdir()
    git("init", cwd=origin)
    for version in (launcher["TESTED_TAG"], "v9.0.0"):
        (origin / "version").write_text(version)
        git("add", ".", cwd=origin)
        git("commit", "-m", version, cwd=origin)
        git("tag", version, cwd=origin)
    find_comfyui = launcher["find_comfyui"]
    find_comfyui.__globals__["OFFICIAL_COMFYUI"] = origin.as_uri()
    assert (find_comfyui(["try-on"]) / "version").read_text() == "v0.30.0"


def test_windows_gets_the_cuda_build_that_its_driver_can_run(tmp_path):
    torch_index = launcher_in(tmp_path / "clone")["torch_index"]
    assert torch_index("| NVIDIA-SMI 581.29   Driver Version: 581.29   CUDA Version: 13.0 |").endswith("/cu130")
    assert torch_index("| NVIDIA-SMI 566.36   Driver Version: 566.36   CUDA Version: 12.7 |").endswith("/cu126")
    assert torch_index("NVIDIA-SMI has failed") is None


def test_serve_passes_the_flag_that_this_comfyui_knows(tmp_path):
    assert serve._offline_flag(require_comfyui()) == "--disable-api-nodes"
    (tmp_path / "comfy").mkdir()
    (tmp_path / "comfy" / "cli_args.py").write_text('parser.add_argument("--offline", action="store_true")')
    assert serve._offline_flag(tmp_path) == "--offline"
