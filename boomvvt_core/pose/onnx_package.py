"""The build of onnxruntime that suits this torch. Run as a module, it prints the requirement, for run.py.

Every build installs the same module, so requirements.txt names none: pip would put it over the one that works.
"""

import sys

import torch


def onnx_package() -> str:
    return package_for(torch.version.cuda, torch.version.hip, torch.version.xpu, sys.platform)


def package_for(cuda: str | None, hip: str | None, xpu: str | None, platform: str) -> str:
    """From the toolkit that torch was built with, whose libraries onnxruntime borrows."""
    if cuda:
        # It finds torch's libraries from 1.21 on, and is built for CUDA 13 from 1.27 on.
        return "onnxruntime-gpu>=1.27" if int(cuda.split(".")[0]) >= 13 else "onnxruntime-gpu>=1.21,<1.27"
    if not (hip or xpu):
        return "onnxruntime"
    if platform == "win32":
        return "onnxruntime-directml"
    return "onnxruntime-migraphx" if hip else "onnxruntime-openvino"


if __name__ == "__main__":
    print(onnx_package())
