"""The commands and their options. Imports nothing heavy, so that --help and a mistyped option answer at once."""

import argparse
from pathlib import Path

from ..models.model_config import ModelConfig
from ..models.presets import PRESETS
from ..settings import settings_of
from .bench_arguments import add_bench_options
from .data_arguments import add_data_command
from .eval_arguments import add_eval_options
from .option_types import FRAMING, add_models, add_overwrite, add_settings, add_yes, between


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="boomvvt", description="Video virtual try-on.")
    commands = parser.add_subparsers(dest="command", required=True)

    try_on = commands.add_parser("try-on", help="put a garment on the person in a clip", allow_abbrev=False)
    _add_clip_options(try_on)
    try_on.add_argument("garment", type=Path, help="a photo of the garment's front, or a folder of them")
    try_on.add_argument("-o", "--output", type=Path, help="the .mp4 or ProRes .mov to write, or a catalogue's folder")
    _add_part(try_on, "trim")
    _add_job_options(try_on)
    add_settings(try_on.add_argument_group("more garments, and second takes"), "over", "dress", "reroll", "redo")
    _add_finishing_options(try_on)
    _add_format(try_on)

    about = "run a list of which garment goes on which clip; the options fill its empty cells"
    jobs = commands.add_parser("jobs", help=about, description=about, allow_abbrev=False)
    jobs.add_argument("list", type=Path, help="a CSV file with the columns clip, garment, category, person, back, ...")
    jobs.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the results")
    _add_format(jobs)
    _add_analysis_options(jobs)
    _add_part(jobs, "trim")
    _add_job_options(jobs)
    _add_finishing_options(jobs)

    about = "paste the garment from another tool's result into its source"
    composite = commands.add_parser("composite", help=about, allow_abbrev=False)
    _add_clip_options(composite)
    composite.add_argument("generated", type=Path, help="the same clip after a try-on, at any size")
    composite.add_argument("-o", "--output", type=Path, required=True, help="the .mp4 or ProRes .mov to write")
    _add_part(composite, "trim")
    _add_finishing_options(composite)
    add_yes(composite)

    report = commands.add_parser("report", help="check a result from any method against its source", allow_abbrev=False)
    _add_clip_options(report)
    report.add_argument("result", type=Path, help="the same clip after a try-on")
    report.add_argument("-o", "--output", type=Path, required=True, metavar="FILE", help="an .html, .png or .json file")
    report.add_argument("--garment", type=Path, metavar="PHOTO", help="the product's photo, to compare the result with")
    _add_part(report)
    add_settings(report, "back", "still")
    _add_look(report)
    add_overwrite(report)
    add_yes(report)

    cache = commands.add_parser(
        "cache", help="show what the cache holds for each clip, or clear it", allow_abbrev=False
    )
    clearing = cache.add_mutually_exclusive_group()
    clearing.add_argument("--clear", type=Path, nargs="+", metavar="CLIP", help="remove what was made for those clips")
    clearing.add_argument("--clear-all", action="store_true", help="remove all of it")

    doctor = commands.add_parser("doctor", help="show what is installed, what is missing and what will fit")
    listed = doctor.add_argument_group("the set whose files are listed")
    add_models(listed, ("default", "light"))
    add_settings(listed, "image_editor", "video_backbone")

    keyframes = commands.add_parser("keyframes", help="print a clip's keyframes", allow_abbrev=False)
    _add_clip_options(keyframes)
    _add_part(keyframes)
    _add_job_options(keyframes)

    demo = commands.add_parser("demo", help="run the whole path on miniature models, on the CPU")
    demo.add_argument("-o", "--output", type=Path, default=Path("demo.mp4"), help="default: %(default)s")
    add_overwrite(demo)

    serve = commands.add_parser("serve", help="start ComfyUI with this pack, on loopback")
    serve.add_argument("--port", type=between(int, 1, 65535), default=8188, help="default: %(default)s")
    serve.add_argument("--base-directory", type=Path, metavar="DIR", help="for ComfyUI's models, input and output")
    add_models(serve)

    add_data_command(commands.add_parser("data", help="build a training set, one step at a time"))

    train = commands.add_parser("train", help="train LoRAs from a recipe, or resume")
    train.add_argument("recipe", type=Path, help="a .toml file, such as those in recipes/")
    add_settings(train, "allow_cpu")
    add_yes(train)

    calibrate = commands.add_parser("calibrate", help="find the layout of video LoRAs", allow_abbrev=False)
    _add_clip_options(calibrate)
    add_settings(calibrate, "appearance_lora", "location_lora", "video_model", *FRAMING, "seed", "allow_cpu")
    add_models(calibrate)
    add_yes(calibrate)

    add_eval_options(commands.add_parser("eval", help="score results by the paper's metrics", allow_abbrev=False))

    add_bench_options(commands.add_parser("bench", help="measure what a job costs", allow_abbrev=False))

    miniature = commands.add_parser("miniature", help="remake the miniature set, or measure it")
    miniature.add_argument("action", choices=["remake", "prove"])
    miniature.add_argument("folder", type=Path, help="to work in; a second run resumes")
    miniature.add_argument(
        "--scenes", type=between(int, 1, 1000), default=50, metavar="N", help="unseen scenes to measure"
    )
    return parser


def _add_clip_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", type=Path, help="a video of a person")
    _add_analysis_options(parser)


def _add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=["mp4", "mov"], help="of a folder's videos: mp4 (default), or ProRes")


def _add_analysis_options(parser: argparse.ArgumentParser) -> None:
    add_settings(parser.add_argument_group("the person"), "poses", "detector", "estimator", "person", "also")
    add_settings(parser.add_argument_group("the garment that is worn now"), "category", "region", "sam", "stride")
    add_settings(parser.add_argument_group("the keyframes"), "method", "count", "area_weight", "frames", "window")
    add_settings(parser, "autotune")


def _add_part(parser: argparse.ArgumentParser, *more: str) -> None:
    add_settings(
        parser.add_argument_group("part of the clip (frame numbers then count from its start)"), "start", "end", *more
    )


def _add_job_options(parser: argparse.ArgumentParser) -> None:
    add_settings(parser.add_argument_group("the new garment"), "back", "close_up", "description", "crop_photo")
    stills = parser.add_argument_group("the stills")
    add_settings(stills, "still", "prompt", "image_steps", "sheets", "check_stills", "retries")

    video = parser.add_argument_group("the video")
    add_settings(video, "quality", "route", "steps", "every_frame", *FRAMING, "clothes_only", "sparse", "seed")
    video.add_argument("--dry-run", action="store_true", help="print the plan, and load no diffusion model")

    models = parser.add_argument_group("the models")
    add_models(models, PRESETS)
    add_settings(models, *settings_of(ModelConfig))
    add_yes(models)


def _add_finishing_options(parser: argparse.ArgumentParser) -> None:
    outputs = parser.add_argument_group("compositing and checking (in a catalogue, each output is a folder)")
    add_settings(outputs, "grow", "feather", "follow_changes", "keep_face", "keep")
    add = outputs.add_argument
    add("--matte", type=Path, metavar="FILE", help="also write the matte, as an .mp4 or a .mov")
    add("--side-by-side", type=Path, metavar="FILE", help="also write the source beside the result, as an .mp4")
    add("--layer", type=Path, metavar="DIR|FILE", help="also write the garment with alpha, as PNG frames or a .mov")
    add("--report", type=Path, metavar="FILE", help="also check the result, and write that as .html, .png or .json")
    _add_look(outputs)
    add_overwrite(outputs)


def _add_look(group: argparse._ActionsContainer) -> None:
    about = "for the report's look: facebook/dinov2-small (default), no such check, or that model's file"
    group.add_argument("--look", default="dinov2", metavar="dinov2|none|FILE", help=about)
