"""The steps of `boomvvt data`, and their options."""

import argparse
from pathlib import Path

from ..config import Category
from ..models.wan_animate.layout import NAMED
from .option_types import FRAMING, add_judge, add_models, add_settings, add_yes, between

CHANGES = ["intra", "cross", "removal"]


def add_data_command(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True)

    def step(name: str, about: str, takes: str = "") -> argparse.ArgumentParser:
        added = steps.add_parser(name, help=about, description=about, allow_abbrev=False)
        added.add_argument("set", type=Path, help="the folder that holds the set")
        if takes:
            added.add_argument("folder", type=Path, help=takes)
        add_yes(added)
        return added

    clips = step("clips", "find the person and the garment in each clip", "of clips, plain or in ViViD's layout")
    about = "of clips whose folder does not say; default: %(default)s"
    clips.add_argument("--category", choices=[c.value for c in Category], default="upper", help=about)
    _add_region(clips)

    add_judge(step("label", "label a shop's product photos", "of photos, with a folder for each product"))
    add_judge(step("group", "group the labelled photos by model and garment, and write a review sheet"))

    pairs = step("pairs", "make pairs of photos from the set's clips and groups, and from manifests")
    pairs.add_argument("--from", dest="manifests", type=Path, nargs="+", default=[], metavar="MANIFEST")
    pairs.add_argument("--per-clip", type=between(int, 1, 100), default=1, metavar="N", help="default: %(default)s")
    _add_region(pairs)
    add_settings(pairs, "seed")

    images = step("pseudo-images", "redress each pair with Qwen-Image-Edit, and verify it")
    about = "a garment of the same category, one of another, or outerwear taken off; default: all"
    images.add_argument("--changes", choices=CHANGES, nargs="+", default=CHANGES, help=about)
    add_settings(images, "image_model", "allow_cpu")

    videos = step("pseudo-videos", "redress clips with the try-on and Appearance LoRAs, and verify them")
    videos.add_argument("--appearance-lora", type=Path, required=True, metavar="FILE", help="from stage 1")
    add_settings(videos, "try_on_lora", "image_model", "video_model", "allow_cpu")
    videos.add_argument("--garments", type=Path, metavar="DIR", help="photos to put on; default: the set's own")
    videos.add_argument("--count", type=between(int, 1, 10**7), default=2500, metavar="N", help="clips; default: 2500")
    _add_region(videos)
    add_settings(videos, "steps", *FRAMING)
    for generating in (images, videos):
        add_judge(generating)

    latents = step("latents", "encode the examples that one recipe trains on")
    latents.add_argument("recipe", choices=["try-on", "stage-1", "stage-2", "stage-3"])
    about = "default: stage-1 for stage 1, and mask-free after it"
    latents.add_argument("--layout", choices=["auto", *NAMED], default="auto", metavar="NAME", help=about)
    about = "choices of keyframes for each clip; default: %(default)s"
    latents.add_argument("--draws", type=between(int, 1, 100), default=1, metavar="N", help=about)
    about = "at most, from each draw; default: %(default)s"
    latents.add_argument("--windows", type=between(int, 1, 1000), default=2, metavar="N", help=about)
    add_settings(latents, *FRAMING)
    for loading in (images, videos, latents):
        add_settings(loading, "seed")
        add_models(loading)


def _add_region(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--region", choices=["sam", "pose"], default="sam", help="what finds the garment; default: sam")
    add_settings(parser, "sam")
