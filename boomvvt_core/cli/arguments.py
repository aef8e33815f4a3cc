"""The commands and their options. Imports nothing heavy, so that --help and a mistyped option answer at once."""

import argparse
from pathlib import Path

from ..category import Category
from ..video.layout import NAMED
from ..video.recipe import Route
from .data_arguments import add_data_command
from .eval_arguments import add_eval_options
from .option_types import add_files, add_framing, add_models, add_seed, add_yes, unused_job_options, within


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="boomvvt", description="Video virtual try-on.")
    commands = parser.add_subparsers(dest="command", required=True)

    try_on = commands.add_parser("try-on", help="put a garment on the person in a clip", allow_abbrev=False)
    _add_clip_options(try_on)
    try_on.add_argument("garment", type=Path, help="a photo of the garment's front, or a folder of them")
    try_on.add_argument("-o", "--output", type=Path, help="the .mp4 to write, or the folder for a folder of garments")
    _add_job_options(try_on)
    _add_finishing_options(try_on)

    report = commands.add_parser("report", help="check a result from any method against its source", allow_abbrev=False)
    _add_clip_options(report)
    report.add_argument("result", type=Path, help="the same clip after a try-on")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="an .html, .png or .json file")
    for add_option in (_add_still, _add_look, add_yes):
        add_option(report)

    commands.add_parser("doctor", help="show what is installed, what is missing and what will fit")

    keyframes = commands.add_parser("keyframes", help="print a clip's keyframes", allow_abbrev=False)
    _add_clip_options(keyframes)
    _add_job_options(keyframes)

    demo = commands.add_parser("demo", help="run the whole path on miniature models, on the CPU")
    demo.add_argument("-o", "--output", type=Path, default=Path("demo.mp4"), help="default: %(default)s")

    serve = commands.add_parser("serve", help="start ComfyUI with this pack, on loopback")
    serve.add_argument("--port", type=within(int, 1, 65535), default=8188, help="default: %(default)s")
    serve.add_argument("--base-directory", type=Path, metavar="DIR", help="for ComfyUI's models, input and output")
    add_models(serve)

    add_data_command(commands.add_parser("data", help="build a training set, one step at a time"))

    train = commands.add_parser("train", help="train LoRAs from a recipe, or resume")
    train.add_argument("recipe", type=Path, help="a .toml file, such as those in recipes/")
    add_yes(train)

    calibrate = commands.add_parser("calibrate", help="find the layout of video LoRAs", allow_abbrev=False)
    _add_clip_options(calibrate)
    add_files(calibrate, "appearance-lora", "location-lora", "video-model")
    for add_option in (add_framing, add_seed, add_models, add_yes):
        add_option(calibrate)
    unused_job_options(calibrate)

    add_eval_options(commands.add_parser("eval", help="score results by the paper's metrics", allow_abbrev=False))

    _add_bench_options(commands.add_parser("bench", help="measure what a job costs", allow_abbrev=False))

    miniature = commands.add_parser("miniature", help="remake the miniature set, or measure it")
    miniature.add_argument("action", choices=["remake", "prove"])
    miniature.add_argument("folder", type=Path, help="to work in; a second run resumes")
    miniature.add_argument(
        "--scenes", type=within(int, 1, 1000), default=50, metavar="N", help="unseen scenes to measure"
    )
    return parser


def _add_clip_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", type=Path, help="a video of a person")
    add = parser.add_argument_group("the person and the keyframes").add_argument
    add("--category", choices=[c.value for c in Category], default="upper", help="default: %(default)s")
    add("--poses", type=Path, metavar="FILE", help="POSE_KEYPOINT JSON, one entry a frame, in place of DWPose")
    add("--person", type=within(int, 0, 999), default=0, metavar="N", help="0: the most prominent; 1, 2: from the left")
    add("--also", default="", metavar="N,N", help="other numbers that are the same person")
    add(
        "--region",
        default="sam",
        metavar="sam|pose|FILE",
        help="SAM (default), the skeleton's outline, or a mask video",
    )
    add("--sam", type=Path, metavar="FILE", help="a SAM checkpoint, in place of facebook/sam-vit-base")
    add("--method", choices=["views", "paper"], default="views", help="default: %(default)s")
    add("--count", type=within(int, 1, 16), default=2, metavar="K", help="keyframes to pick; default: %(default)s")
    add("--area-weight", type=within(float, 0, 1), default=0.2, metavar="W", help="the paper's lambda; default: 0.2")
    add("--frames", default="", metavar="N,N", help="keyframes of your own choice, counted from 0")


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    garment = parser.add_argument_group("the garment")
    add = garment.add_argument
    add("--back", type=Path, metavar="FILE", help="a photo of the garment's back")
    add("--description", default="", metavar="TEXT", help='a few words, such as "a long wool coat"')
    _add_still(garment)

    video = parser.add_argument_group("the video")
    add = video.add_argument
    add(
        "--route", choices=[r.value for r in Route], default="auto", help="auto is mask-free when video LoRAs are given"
    )
    add("--layout", choices=["auto", *NAMED], default="auto", metavar="NAME", help="of the video LoRAs: %(choices)s")
    add("--steps", type=within(int, 1, 200), default=0, metavar="N", help="default: 6 guided, 20 mask-free")
    add_framing(video)
    add("--clothes-only", action="store_true", help="guided route: black out the clothes, not the person")
    add("--sparse", action="store_true", help="experimental: most steps denoise only what is near the garment")
    add_seed(video)
    add("--dry-run", action="store_true", help="print the plan, and load no diffusion model")

    group = parser.add_argument_group("the models")
    add_models(group)
    add_files(group, "try-on-lora", "appearance-lora", "location-lora", "image-model", "video-model")
    group.add_argument("--distillation-merged", action="store_true", help="the video model needs no speed LoRA")
    add_yes(group)


def _add_finishing_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("layers and second takes").add_argument
    about = "a further garment, put on after the last; may be repeated"
    add("--over", nargs=2, action="append", default=[], metavar=("CATEGORY", "PHOTO"), help=about)
    add("--reroll", default="", metavar="FRAME:SEED", help="dress those keyframes again, as in 12:7,140:3")
    add("--redo", default="", metavar="WINDOW:SEED", help="sample those windows again, counted from 1, as in 3:7")

    outputs = parser.add_argument_group("compositing and checking (with a folder of garments, each output is a folder)")
    add = outputs.add_argument
    add("--keep", type=Path, metavar="FILE", help="a picture or a video that is white where the source must stay")
    add("--matte", type=Path, metavar="FILE", help="also write the matte, as an .mp4")
    add("--side-by-side", type=Path, metavar="FILE", help="also write the source beside the result, as an .mp4")
    add("--layer", type=Path, metavar="DIR", help="also write the garment layer, as PNG frames with alpha")
    add("--report", type=Path, metavar="FILE", help="also check the result, and write that as .html, .png or .json")
    _add_look(outputs)


def _add_still(group: argparse._ActionsContainer) -> None:
    about = "your own dressed keyframe"
    group.add_argument("--still", nargs=2, action="append", default=[], metavar=("FRAME", "FILE"), help=about)


def _add_look(group: argparse._ActionsContainer) -> None:
    about = "for the report's look: facebook/dinov2-small (default), no such check, or that model's file"
    group.add_argument("--look", default="dinov2", metavar="dinov2|none|FILE", help=about)


def _add_bench_options(parser: argparse.ArgumentParser) -> None:
    add, parts = parser.add_argument, ["count", "around", "device"]
    add("clips", nargs="*", type=Path, metavar="CLIP", help="default: a drawn mannequin")
    add("--poses", type=Path, metavar="FILE|DIR", help="in place of DWPose; a folder has NAME.json for each clip")
    categories = [category.value for category in Category]
    add("--category", nargs="+", choices=categories, default=categories[:3], help="default: upper lower full")
    about = "count: FLOPs and memory; around: time outside the networks; device: time on the GPU. Default: all"
    add("--parts", nargs="+", choices=parts, default=parts, help=about)
    add("--longer", type=within(int, 1, 100), default=10, metavar="N", help="also time N times the clip; default: 10")
    add("--minutes", type=within(float, 0, 600), default=8, metavar="M", help="for the device part; default: 8")
    add("--small", action="store_true", help="small models and pictures, to check the code on a CPU")
    add("--fp8-products", action="store_true", help="random weights are multiplied in fp8, where the card can")
    add("--scratch", type=Path, metavar="DIR", help="for up to 23 GB of random weights; default: with the kept work")
    add_files(parser, "video-model", "image-model")
    add_yes(parser)
