"""`python -m boomvvt_core`, for launchers, and `python PATH/boomvvt_core`, where the pack is not installed.

The Python of ComfyUI's portable build does not look for modules in the current folder, so it needs the second form.
"""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

NAME = "boomvvt_core"

if not __package__:
    # By path, since the pack's root on sys.path would shadow ComfyUI's nodes.py.
    folder = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    spec = spec_from_file_location(NAME, folder / "__init__.py")
    assert spec and spec.loader
    sys.modules[NAME] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[NAME])

if __name__ == "__main__":
    sys.exit(import_module(f"{NAME}.cli.main").main())
