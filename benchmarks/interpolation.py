"""The garment's PSNR in frames that are left out of published results, and interpolated again.

python -m benchmarks.interpolation SAMPLES
"""

import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.known_cases import source_and_result
from boomvvt_core.flow import pixel_grid, places_in, warped
from boomvvt_core.masks.interpolation import between
from boomvvt_core.masks.ops import changed, erode, grow


def main(samples: Path) -> None:
    for name in ("jeans_patchwork", "top_floral", "dance_hoodie"):
        sources, results = source_and_result(samples, name, range(65))
        scores = defaultdict(list)
        for frame in range(5, 64, 6):
            source = sources[frame - 1 : frame + 2]
            first, true, last = results[frame - 1 : frame + 2]
            garment = grow(erode(changed(source[1], true, np.zeros(true.shape[:2], bool)), 3), 3)
            grid = pixel_grid(true)
            half = (places_in(last, first) - places_in(first, last)) / 4
            ends = warped(first, grid - half, cv2.INTER_CUBIC), warped(last, grid + half, cv2.INTER_CUBIC)
            guesses = {
                "blended": first / 2 + last / 2,
                "own flow": np.mean(ends, 0),
                "ours": next(between(first, last, source)),
            }
            for method, guess in guesses.items():
                scores[method].append(10 * np.log10(255**2 / np.mean((guess - true.astype(float))[garment] ** 2)))
        print(name, {method: round(float(np.mean(values)), 1) for method, values in scores.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
