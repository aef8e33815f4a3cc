"""The options of boomvvt bench."""

import argparse
from pathlib import Path

from ..config import Category
from .option_types import add_models, add_settings, add_yes, between


def add_bench_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parts = ["count", "around", "device", "job"]
    add("clips", nargs="*", type=Path, metavar="CLIP", help="default: a drawn mannequin")
    add("--poses", type=Path, metavar="FILE|DIR", help="in place of DWPose; a folder has NAME.json for each clip")
    categories = [category.value for category in Category]
    add("--category", nargs="+", choices=categories, default=categories[:3], help="default: upper lower full")
    about = "count: FLOPs; around: time outside the networks; device: steps on the GPU; job: a whole one. Default: all"
    add("--parts", nargs="+", choices=parts, default=parts, help=about)
    add("--longer", type=between(int, 1, 100), default=10, metavar="N", help="also time N times the clip; default: 10")
    add("--minutes", type=between(float, 0, 600), default=8, metavar="M", help="for the device part; default: 8")
    add("--small", action="store_true", help="small models and pictures, to check the code on a CPU")
    add("--fp8-products", action="store_true", help="random weights are multiplied in fp8, where the card can")
    add("--scratch", type=Path, metavar="DIR", help="for up to 23 GB of random weights; default: beside the cache")
    add_models(parser, ("default", "light"))
    add_settings(parser, "image_editor", "video_backbone", "video_model", "image_model", "region")
    add_yes(parser)
