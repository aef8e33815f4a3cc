import folder_paths
import pytest

from boomvvt_core.cli.doctor import size_advice
from boomvvt_core.cli.set_advice import set_advice
from boomvvt_core.host import model_files
from boomvvt_core.models.fit import Machine
from boomvvt_core.models.qwen_edit.spec import IMAGE_ENCODERS, IMAGE_MODEL, IMAGE_SPEED_LORA, IMAGE_VAE
from boomvvt_core.models.wan_animate.self_check import Hook
from boomvvt_core.models.wan_animate.spec import VIDEO_ENCODERS, VIDEO_MODEL, VIDEO_SPEED_LORA
from boomvvt_core.models.wan_base.spec import VIDEO_VAE
from boomvvt_core.pose.dwpose import DWPose
from boomvvt_core.pose.onnx_package import onnx_package
from support.command import boomvvt
from support.marker_graphs import write_graphs

FOR_A_JOB = [IMAGE_MODEL, *IMAGE_ENCODERS, IMAGE_SPEED_LORA, VIDEO_MODEL, *VIDEO_ENCODERS, VIDEO_SPEED_LORA]
FOR_A_JOB += [model_files.DETECTOR, model_files.ESTIMATOR, model_files.SAM, model_files.TRACKER]


def test_report_names_comfyui_the_provider_and_every_model(tmp_path, monkeypatch, sam_weights):
    monkeypatch.setitem(folder_paths.folder_names_and_paths, "vae", ([str(tmp_path)], {".safetensors"}))
    monkeypatch.setattr(folder_paths, "filename_list_cache", {})
    (tmp_path / VIDEO_VAE.name).write_text("<html>Sign in</html>")
    code, printed, _ = boomvvt("doctor")
    assert code == 0
    assert "ComfyUI    0.30.0 in" in printed
    assert "DWPose runs on C" in printed
    assert all(f"works    {hook}" in printed for hook in Hook)
    assert all(f"{file.licence}\n{'':20}{file.url}" in printed for file in FOR_A_JOB)
    for state, file in (("found", model_files.SAM), ("damaged", VIDEO_VAE), ("missing", IMAGE_VAE)):
        assert f"{state:<8} {file.place}" in printed


def test_report_goes_on_without_a_comfyui(tmp_path, monkeypatch):
    monkeypatch.setenv("COMFYUI_PATH", str(tmp_path))
    code, printed, _ = boomvvt("doctor")
    assert code == 0
    assert "which is not a ComfyUI" in printed
    assert VIDEO_MODEL.url in printed


@pytest.mark.parametrize(
    ("gigabytes", "size", "weights"),
    [
        (6, "unlikely to fit", "Part of"),
        (8, "Use --megapixels 0.4", "Part of"),
        (16, "should fit", "Part of"),
        (32, "should fit", "stays on the card"),
    ],
)
def test_size_advice(gigabytes, size, weights):
    advice = size_advice(gigabytes * 2**30)
    assert size in advice[0]
    assert weights in advice[1]


def test_dwpose_that_falls_back_to_the_cpu_says_how_to_mend_it(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CPUExecutionProvider"])
    DWPose(*write_graphs(tmp_path), "cuda")
    assert "runs on CPUExecutionProvider. That is slow." in caplog.text
    assert "pip uninstall onnxruntime" in caplog.text
    assert f'pip install "{onnx_package()}"' in caplog.text


def test_another_sets_files_are_listed_on_request():
    printed = boomvvt("doctor", "--models=light")[1]
    assert "wan2.1_bernini_1.3B_fp16" in printed
    assert VIDEO_MODEL.url not in printed


@pytest.mark.parametrize(
    ("vram", "ram", "disk", "choice", "verdicts"),
    [
        (24, 64, 500, "Use the default set", ["part is streamed", "part is streamed", "stays on the card"]),
        (12, 32, 500, "Use the default set", ["part is streamed", "this card and RAM", "stays on the card"]),
        (12, 32, 30, "Use --models light", ["this disk", "this card and RAM and disk", "stays on the card"]),
        (8, 16, 500, "Use --models light", ["this card and RAM", "this card and RAM", "part is streamed"]),
        (6, 16, 500, "with --quality draft", ["this card", "this card", "this card"]),
        (24, 64, 10, "No set fits", ["this disk"] * 3),
        (0, 16, 500, "only --models tiny", ["this card"] * 3),
    ],
)
def test_the_set_that_fits_this_card_and_disk(vram, ram, disk, choice, verdicts):
    first, *lines, _ = set_advice(Machine(vram * 2**30, ram * 2**30, disk * 10**9))
    assert choice in first
    assert [verdict in line for verdict, line in zip(verdicts, lines[::2], strict=True)] == [True] * 3
