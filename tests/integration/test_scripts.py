"""The tools and benchmarks run outside CI, so a rename in the core could break one unseen."""

import subprocess
import sys

from boomvvt_core.host.startup import PACK


def test_every_tool_and_benchmark_imports():
    modules = [f"benchmarks.{file.stem}" for file in (PACK / "benchmarks").glob("[a-z]*.py")]
    modules += [file.stem for file in (PACK / "tools").glob("[a-z]*.py")]
    program = f"import sys; sys.path.append('tools'); import {', '.join(modules)}"
    ran = subprocess.run([sys.executable, "-c", program], cwd=PACK, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
