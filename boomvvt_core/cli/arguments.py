"""The commands and their options. Imports nothing heavy, so that --help and a mistyped option answer at once."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..category import Category
from ..video.layout import NAMED
from ..video.recipe import Route

Number = TypeVar("Number", int, float)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="boomvvt", description="Video virtual try-on.")
    commands = parser.add_subparsers(dest="command", required=True)

    try_on = commands.add_parser("try-on", help="put a garment on the person in a clip", allow_abbrev=False)
    _add_clip_options(try_on)
    try_on.add_argument("garment", type=Path, help="a photo of the garment's front")
    try_on.add_argument("-o", "--output", type=Path, help="the .mp4 to write")
    try_on.add_argument("--matte", type=Path, metavar="FILE", help="also write the matte, as an .mp4")
    _add_job_options(try_on)

    keyframes = commands.add_parser("keyframes", help="print a clip's keyframes", allow_abbrev=False)
    _add_clip_options(keyframes)
    _add_job_options(keyframes)

    demo = commands.add_parser("demo", help="run the whole path on miniature models, on the CPU")
    demo.add_argument("-o", "--output", type=Path, default=Path("demo.mp4"), help="default: %(default)s")

    serve = commands.add_parser("serve", help="start ComfyUI with this pack, on loopback")
    serve.add_argument("--port", type=_within(int, 1, 65535), default=8188, help="default: %(default)s")
    serve.add_argument("--base-directory", type=Path, metavar="DIR", help="for ComfyUI's models, input and output")
    _add_models_option(serve)
    return parser


def _add_clip_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", type=Path, help="a video of a person")
    add = parser.add_argument_group("the person and the keyframes").add_argument
    add("--category", choices=[c.value for c in Category], default="upper", help="default: %(default)s")
    add("--poses", type=Path, metavar="FILE", help="POSE_KEYPOINT JSON, one entry a frame, in place of DWPose")
    add(
        "--person", type=_within(int, 0, 999), default=0, metavar="N", help="0: the most prominent; 1, 2: from the left"
    )
    add(
        "--region",
        default="sam",
        metavar="sam|pose|FILE",
        help="SAM (default), the skeleton's outline, or a mask video",
    )
    add("--sam", type=Path, metavar="FILE", help="a SAM checkpoint, in place of facebook/sam-vit-base")
    add("--method", choices=["views", "paper"], default="views", help="default: %(default)s")
    add("--count", type=_within(int, 1, 16), default=2, metavar="K", help="keyframes to pick; default: %(default)s")
    add("--area-weight", type=_within(float, 0, 1), default=0.2, metavar="W", help="the paper's lambda; default: 0.2")
    add("--frames", default="", metavar="N,N", help="keyframes of your own choice, counted from 0")


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the garment").add_argument
    add("--back", type=Path, metavar="FILE", help="a photo of the garment's back")
    add("--description", default="", metavar="TEXT", help='a few words, such as "a long wool coat"')
    add("--still", nargs=2, action="append", default=[], metavar=("FRAME", "FILE"), help="your own dressed keyframe")

    add = parser.add_argument_group("the video").add_argument
    add(
        "--route", choices=[r.value for r in Route], default="auto", help="auto is mask-free when video LoRAs are given"
    )
    add("--layout", choices=["auto", *NAMED], default="auto", metavar="NAME", help="of the video LoRAs: %(choices)s")
    add("--steps", type=_within(int, 1, 200), default=0, metavar="N", help="default: 6 guided, 20 mask-free")
    add("--megapixels", type=_within(float, 0.01, 4), default=0.52, metavar="M", help="of a whole frame; default: 0.52")
    add("--whole-frame", action="store_true", help="sample the whole frame, as the paper does")
    add("--clothes-only", action="store_true", help="guided route: black out the clothes, not the person")
    add("--seed", type=_within(int, 0, 2**64 - 1), default=0, metavar="N")
    add("--dry-run", action="store_true", help="print the plan, and load no diffusion model")

    group = parser.add_argument_group("the models")
    _add_models_option(group)
    for name in ("try-on-lora", "appearance-lora", "location-lora", "image-model", "video-model"):
        group.add_argument(f"--{name}", type=Path, metavar="FILE")
    group.add_argument("--distillation-merged", action="store_true", help="the video model needs no speed LoRA")
    group.add_argument("-y", "--yes", action="store_true", help="download missing models without asking")


def _add_models_option(group: argparse._ActionsContainer) -> None:
    about = "tiny: miniature random models, which show the plumbing and not a garment"
    group.add_argument("--models", choices=["default", "tiny"], default="default", help=about)


def _within(kind: type[Number], least: float, most: float) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most}")
        return kind(text)

    return number
