"""Results go to standard output and everything else to standard error. A refusal exits with 2."""

import importlib
import os
import signal
import sys
from collections.abc import Sequence

from ..errors import UserError
from .arguments import build_parser
from .terminal import show_messages

IN_EXTRAS = ("accelerate", "cdfvd", "openai", "peft", "pydantic", "tensorboard", "torchmetrics")


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    # On Linux, huge pages save a CPU run much of its time in page faults. torch reads this when it is imported.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a kill also removes what is half written
    show_messages()
    try:
        importlib.import_module(f".{options.command.replace('-', '_')}", __package__).run(options)
    except (UserError, OSError) as error:
        print(f"boomvvt: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        if error.name not in IN_EXTRAS:
            raise
        extra = "eval" if options.command == "eval" else "train"
        print(f"boomvvt: this needs {error.name}. In the pack's folder, run: pip install '.[{extra}]'", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0
