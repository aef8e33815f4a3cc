"""The boomvvt command, in this process or in several."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

import torch

from boomvvt_core.cli.main import main
from boomvvt_core.messages import LOG

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


def boomvvt(*arguments):
    """The exit status, standard output and standard error."""
    printed = io.StringIO()
    said = io.StringIO()
    handler = signal.getsignal(signal.SIGTERM)
    try:
        with redirect_stdout(printed), redirect_stderr(said), torch.inference_mode(False), torch.enable_grad():
            code = main([str(argument) for argument in arguments])
    finally:
        signal.signal(signal.SIGTERM, handler)
        LOG.handlers = []
        LOG.propagate = True
    return code, printed.getvalue(), said.getvalue()


def succeeds(*arguments):
    code, printed, said = boomvvt(*arguments)
    assert code == 0, said
    return json.loads(printed)


def refusal(*arguments):
    code, printed, said = boomvvt(*arguments)
    assert (code, printed) == (2, "")
    return said


def on_two_processes(*arguments):
    """`--multi_gpu` is what makes Accelerate start several. With no GPU, they talk over gloo."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"]
    command = [sys.executable, *launch, "-m", "boomvvt_core", *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, env=ONE_THREAD | {"CUDA_VISIBLE_DEVICES": ""})
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout.splitlines()[-1]), ended.stderr
