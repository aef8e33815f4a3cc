"""Whether the crop of a product photo keeps the whole garment, and which photos are taken for packshots.

python -m benchmarks.product_photos SAMPLES [--viton FOLDER] [--crops FOLDER]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import torch
from PIL import Image

from boomvvt_core.config import Category
from boomvvt_core.geometry import Array, size_of
from boomvvt_core.host import model_files
from boomvvt_core.masks.sam import Sam
from boomvvt_core.media.photo import read_photo
from boomvvt_core.product.photo import find_garment
from boomvvt_core.product.shapes import bounds
from tests.support.pasted import category_of, outline, pasted

BESIDE_A_PERSON = (2, 6, 8)  # three of the garments, on three backgrounds


def cases(samples: Path) -> Iterator[tuple[str, Path, Array, Array]]:
    for number, path in enumerate(sorted((samples / "garments").iterdir())):
        photo = read_photo(path)
        yield "as it is", path, photo, outline(photo)
        picture, truth = pasted(photo, samples, number)
        yield "pasted small", path, picture, truth
        if number in BESIDE_A_PERSON:
            picture, truth = pasted(photo, samples, number + 1, with_person=True)
            yield "beside a person", path, picture, truth


def count_crops(samples: Path, sam: Sam, crops: Path | None) -> Counter[str]:
    counts = Counter[str]()
    for kind, path, photo, truth in cases(samples):
        found = find_garment(photo, category_of(path), sam)
        counts[f"{kind}: photos"] += 1
        counts[f"{kind}: found"] += found.sure
        counts[f"{kind}: cropped"] += found.box.size != size_of(photo)
        counts[f"{kind}: lost a part"] += not found.box.holds(bounds(truth))
        if found.mask is not None:
            counts[f"{kind}: mask's IoU over 0.85"] += (found.mask & truth).sum() > 0.85 * (found.mask | truth).sum()
        if crops:
            crops.mkdir(parents=True, exist_ok=True)
            Image.fromarray(photo[found.box.slices]).save(crops / f"{path.stem}, {kind}.png")
    return counts


def count_packshots(viton: Path) -> Counter[str]:
    counts = Counter[str]()
    for kind, folder in (("VITON's products", "cloth"), ("VITON's people", "image")):
        for path in sorted((viton / folder).glob("*.jpg")):
            counts[f"{kind}: photos"] += 1
            counts[f"{kind}: taken for a packshot"] += find_garment(read_photo(path), Category.UPPER, None).sure
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--viton", type=Path)
    parser.add_argument("--crops", type=Path, help="where to save them")
    options = parser.parse_args()
    counts = count_crops(options.samples, Sam(model_files.path_of(model_files.SAM), torch.device("cpu")), options.crops)
    if options.viton:
        counts.update(count_packshots(options.viton))
    for name, count in sorted(counts.items()):
        print(f"{name:48} {count:4}")


if __name__ == "__main__":
    main()
