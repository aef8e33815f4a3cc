"""The pack away from its checkout: as a wheel, from a git URL, and in custom_nodes."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from boomvvt_core.host.startup import PACK, require_comfyui
from boomvvt_core.media.clip import open_clip
from boomvvt_core.miniature.server import serving
from support.command import boomvvt


def run(*command, **options):
    ended = subprocess.run(command, capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as it would be committed."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=PACK).split("\0"):
        if (PACK / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PACK / name, folder / name)
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Copy"]):
        run("git", *command, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_and_the_python_api_work_once_installed(repository, scene_files, tmp_path, source):
    target = f"git+{repository.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, repository)
        (target,) = tmp_path.glob("*.whl")
        packages = {name.split("/")[0] for name in zipfile.ZipFile(target).namelist() if name.endswith(".py")}
        assert packages == {"boomvvt_core"}
    venv.create(tmp_path / "env", symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "env"}))
    python = Path(sysconfig.get_path("scripts", vars={"base": tmp_path / "env"})) / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", target)
    # Borrows torch and the rest. A folder added this way does not bring the checkout's editable install with it.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import boomvvt_core as b; print(b.__file__)", cwd=tmp_path).startswith(str(site))
    (line,) = run(python.with_name("boomvvt"), "demo", cwd=tmp_path).splitlines()
    printed = json.loads(line)
    assert 0 < printed["garment_error"] < printed["source_error"] / 2
    assert len(open_clip(str(tmp_path / printed["output"]))) == 17

    for file, name in ((scene_files.clip, "clip.mp4"), (scene_files.poses, "poses.json")):
        shutil.copy(file, tmp_path / name)
    Image.open(scene_files.garment).save(tmp_path / "garment.jpg")
    first_example = re.search(r"```python\n(.*?)```", (PACK / "docs" / "python.md").read_text("utf-8"), re.DOTALL)[1]
    run(python, "-c", first_example, cwd=tmp_path)
    job = "try-on", tmp_path / "clip.mp4", tmp_path / "garment.jpg", "--poses", tmp_path / "poses.json"
    assert boomvvt(*job, "--models=tiny", "--category=lower", "--region=pose", "-o", tmp_path / "command.mp4")[0] == 0
    assert (tmp_path / "result.mp4").read_bytes() == (tmp_path / "command.mp4").read_bytes()


@pytest.mark.parametrize("portable", [False, True], ids=["custom_nodes apart from ComfyUI", "the portable build"])
def test_doctor_runs_from_custom_nodes(repository, tmp_path, portable):
    """-I, like the portable build's ._pth, keeps the current folder off the path. That file names ComfyUI's."""
    pack = tmp_path / "custom_nodes" / "pack"
    run("git", "clone", repository, pack)
    (tmp_path / "models" / "dwpose").mkdir(parents=True)
    (tmp_path / "models" / "dwpose" / "yolox_l.onnx").touch()
    venv.create(tmp_path / "env", symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": tmp_path / "env"}))
    python = Path(sysconfig.get_path("scripts", vars={"base": tmp_path / "env"})) / "python"
    folders = [sysconfig.get_path("purelib"), str(require_comfyui())] if portable else [sysconfig.get_path("purelib")]
    (site / "borrowed.pth").write_text("\n".join(folders))
    environment = {name: value for name, value in os.environ.items() if name != "COMFYUI_PATH"}
    printed = run(python, "-I", "boomvvt_core", "doctor", cwd=pack, env=environment)
    assert "found    models/dwpose/yolox_l.onnx" in printed
    assert ("works    Frame-Shared RoPE" if portable else "Set COMFYUI_PATH") in printed


def test_loads_from_custom_nodes_under_any_name_and_imports_little(repository, tmp_path):
    run("git", "clone", repository, tmp_path / "custom_nodes" / "my try-on.v2 (试穿)")
    command = [sys.executable, "-X", "importtime", "main.py", "--cpu", "--listen=127.0.0.1", "--disable-api-nodes"]
    command += [f"--base-directory={tmp_path}", "--database-url=sqlite:///:memory:"]
    with serving(command, tmp_path, cwd=require_comfyui()) as server:
        assert len([name for name in server.get("/object_info") if name.startswith("BoomVVT")]) == 18
    log = (tmp_path / "server.log").read_text()
    imported = set(re.findall(r"^import time:.*\| +(\w+)$", log, re.MULTILINE))
    assert "cv2" in imported
    assert not imported & {"boomvvt_core", "onnxruntime", "segment_anything", "accelerate", "openai", "peft"}
    assert not imported & {"cdfvd", "torchmetrics"}
    # ComfyUI's own figure. It is a fraction of the limit, so a busy machine does not fail this.
    assert float(re.search(r"([\d.]+) seconds: .*my try-on", log)[1]) < 1


def test_requirements_agree_with_the_project_and_leave_torch_alone():
    required = (PACK / "requirements.txt").read_text().replace('"', "'").splitlines()
    assert required == tomllib.loads((PACK / "pyproject.toml").read_text())["project"]["dependencies"][: len(required)]
    assert not [line for line in required if line.startswith(("torch", "comfy", "onnxruntime"))]
    assert all(">=" in line for line in required)
