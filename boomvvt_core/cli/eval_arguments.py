"""The options of `boomvvt eval`."""

import argparse
import re
from pathlib import Path

from .option_types import add_judge, add_overwrite, add_yes

VFID = ("vfid_i3d", "vfid_resnext")
METRICS = ("ssim", "lpips", "fvd", *VFID, "judge")
ALIASES = {"vfid": VFID} | dict.fromkeys(("abc", "gc", "ovq"), ("judge",))


def add_eval_options(parser: argparse.ArgumentParser) -> None:
    given = parser.add_mutually_exclusive_group(required=True)
    add = parser.add_argument
    given.add_argument("--results", type=Path, metavar="DIR", help="videos, or a folder of frames for each")
    given.add_argument("--manifest", type=Path, metavar="FILE", help="JSON Lines: id, result, source, garment, truth")
    add("--truth", type=Path, metavar="DIR", help="the right results, under the same names")
    add("--sources", type=Path, metavar="DIR", help="the clips that were dressed, under the same names")
    add("--garments", type=Path, metavar="DIR", help="the photos that were put on, under the same names")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="for evaluation.json and evaluation.html")
    about = f"of {', '.join(METRICS)}; vfid is both. Default: all that the inputs allow"
    add("--metrics", type=_metrics, metavar="A,B", help=about)
    add("--size", type=_size, metavar="WxH", help="resize results and truth to this, for ssim and lpips")
    add("--trim", action="store_true", help="where two videos differ in length, compare the frames that both have")
    add("--lpips-net", choices=["squeeze", "alex", "vgg"], default="squeeze", help="default: %(default)s")
    add("--weights", type=Path, metavar="DIR", help="take the networks' weights from here, and download none")
    add_overwrite(parser)
    add_yes(parser)
    add_judge(parser, "the paper uses Gemini 3.1 Pro", required=False)


def _metrics(text: str) -> list[str]:
    typed = text.lower().replace("-", "_").replace(",", " ").split()
    names = [name for word in typed for name in ALIASES.get(word, [word])]
    if not names or not set(names) <= set(METRICS):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of these: {', '.join(METRICS)}, vfid")
    return [name for name in METRICS if name in names]


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d{1,4})x(\d{1,4})", text.lower())):
        raise argparse.ArgumentTypeError(f"'{text}' is not a width and a height, as in: 384x512")
    return int(sides[1]), int(sides[2])
