"""How often the product check passes a right garment, and flags a wrong one.

python -m benchmarks.product_check SAMPLES [--viton FOLDER] [--published]

FOLDER is a split of VITON, or a part of one, with image/, image-parse/ and cloth/.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import torch

from boomvvt_core.config import Category
from boomvvt_core.geometry import Array
from boomvvt_core.host import model_files
from boomvvt_core.masks.sam import Sam
from boomvvt_core.product.match import compare
from boomvvt_core.product.photo import find_garment
from boomvvt_core.product.reference import Product
from tests.support.pasted import SETS, background

from . import product_pairs as made
from .product_pairs import LIGHTS, Pair
from .product_published import published_pairs

Trial = tuple[str, bool, Pair]  # its name, whether it should pass, and what is compared


def trials_of(pair: Pair, other: Pair, plain: Pair | None, lights: Iterator[str]) -> Iterator[Trial]:
    yield "right, as shot", True, pair
    wrong = [("another garment", made.wearing(pair, other))]
    if pair.has_hue:
        wrong += [("hue turned by 40", made.hue_turned(pair, degrees)) for degrees in (-40, 40)]
        wrong += [("hue turned by 90 or 180", made.hue_turned(pair, degrees)) for degrees in (90, 180)]
    if plain and pair.is_printed:
        wrong.append(("plain for a print", made.made_plain(pair, plain)))
    elif plain and pair.has_small_print:
        wrong.append(("plain for a small print", made.made_plain(pair, plain)))
    for name, each in wrong:
        yield name, False, each
        yield f"{name}, relit", False, made.relit(each, next(lights))
    for light in LIGHTS:
        yield f"right, {light} light", True, made.relit(pair, light)


def harder_trials(pair: Pair, other: Pair, wall: Array) -> Iterator[Trial]:
    yield "right, rough mask", True, made.roughly_masked(pair)
    yield "right, half the size", True, made.halved(pair)
    yield "right, on a sample clip's background", True, made.in_front_of(pair, wall)
    yield "right, side with no photo", True, replace(pair, facing=-1)
    yield "another garment, rough mask", False, made.roughly_masked(made.wearing(pair, other))
    yield "another garment, side with no photo", False, replace(made.wearing(pair, other), facing=-1)


def report(title: str, trials: Iterable[tuple[Pair, Iterable[Trial]]]) -> None:
    outcomes = defaultdict(list)
    seconds = []
    outlined = []
    for pair, its_trials in trials:
        # A photo that would need SAM is checked without a mask, as it is when there is no SAM.
        product = Product.of([(pair.photo, find_garment(pair.photo, Category.UPPER, None).mask)])
        outlined.append(product.front.is_outlined)
        for name, right, each in its_trials:
            scene = each.scene
            started = time.process_time()
            match = compare(product, each.worn, each.cloth, scene, each.facing, each.rough)
            seconds.append(time.process_time() - started)
            outcomes[f"{'passed' if right else 'flagged'}: {name}"].append(match.passed == right)
    print(
        f"{title}; {sum(outlined)} of {len(outlined)} photos outlined; {1000 * np.median(seconds):.0f} ms a comparison"
    )
    for name, correct in sorted(outcomes.items()):
        print(f"  {name:48} {sum(correct):4} of {len(correct):4}  {np.mean(correct):.1%}")


def viton_trials(pairs: list[Pair], samples: Path) -> Iterator[tuple[Pair, Iterable[Trial]]]:
    plain = [pair for pair in pairs if pair.is_plain]
    walls = [background(samples, number, with_person=False)[:, :540] for number in range(len(SETS))]
    lights = cycle(LIGHTS)
    for number, pair in enumerate(pairs):
        other = pairs[number - len(pairs) // 3]
        trials = trials_of(pair, other, plain[number % len(plain)] if plain else None, lights)
        yield pair, chain(trials, harder_trials(pair, other, walls[number % len(walls)]))


def published_trials(samples: Path, sam: Sam | None) -> Iterator[tuple[Pair, Iterable[Trial]]]:
    """The other garment is the one that the source wears, as in a still that came back unchanged."""
    lights = cycle(LIGHTS)
    for result, source in published_pairs(samples, sam):
        yield result, trials_of(result, source, made.smoothed(result), lights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--viton", type=Path)
    parser.add_argument("--published", action="store_true", help="needs SAM")
    options = parser.parse_args()
    if options.viton:
        pairs = made.viton_pairs(options.viton)
        report(f"VITON, {len(pairs)} pairs", viton_trials(pairs, options.samples))
    if options.published:
        sam = Sam(model_files.path_of(model_files.SAM), torch.device("cpu"))
        report("Published results, SAM's masks", published_trials(options.samples, sam))
        report("Published results, outlines from the pose", published_trials(options.samples, None))


if __name__ == "__main__":
    main()
