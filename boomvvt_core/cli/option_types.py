"""Options that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Number = TypeVar("Number", int, float)


def add_models(group: argparse._ActionsContainer) -> None:
    about = "tiny: the miniature set, which knows only its own drawn world"
    group.add_argument("--models", choices=["default", "tiny"], default="default", help=about)


def add_files(group: argparse._ActionsContainer, *names: str) -> None:
    for name in names:
        group.add_argument(f"--{name}", type=Path, metavar="FILE")


def add_yes(group: argparse._ActionsContainer) -> None:
    group.add_argument("-y", "--yes", action="store_true", help="download missing models without asking")


def add_seed(group: argparse._ActionsContainer) -> None:
    group.add_argument("--seed", type=within(int, 0, 2**64 - 1), default=0, metavar="N")


def add_framing(group: argparse._ActionsContainer) -> None:
    about = "of a whole frame; default: %(default)s"
    group.add_argument("--megapixels", type=within(float, 0.01, 4), default=0.52, metavar="M", help=about)
    group.add_argument("--whole-frame", action="store_true", help="sample the whole frame, as the paper does")


def add_judge(
    parser: argparse.ArgumentParser, model: str = "the paper uses Qwen3-VL-32B", required: bool = True
) -> None:
    add = parser.add_argument_group("the vision-language model, which is sent your pictures").add_argument
    about = "an OpenAI-compatible server; its key goes in BOOMVVT_VLM_KEY"
    add("--vlm-url", required=required, metavar="URL", help=about)
    add("--vlm-model", required=required, metavar="NAME", help=model)
    add("--vlm-timeout", type=within(float, 0.01, 3600), default=120, metavar="SECONDS", help="default: %(default)s")


def unused_job_options(parser: argparse.ArgumentParser, **values: object) -> None:
    """For a command that loads models as try-on does, without offering all of its options."""
    files = dict.fromkeys(("try_on_lora", "appearance_lora", "location_lora", "image_model", "video_model"))
    job = {"route": "auto", "layout": "auto", "steps": 0, "megapixels": 0.52, "still": []}
    switches = dict.fromkeys(("whole_frame", "clothes_only", "distillation_merged", "dry_run"), False)
    parser.set_defaults(**files | job | switches | values)


def within(kind: type[Number], least: float, most: float) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return kind(text)

    return number
