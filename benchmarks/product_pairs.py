"""Real pairs of a product photo and that garment worn, and the ways in which they are relit or made wrong."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from boomvvt_core.geometry import Array, resize, size_of
from boomvvt_core.masks.ops import convex, erode, grow
from boomvvt_core.media.photo import read_photo

TOP = (5, 6, 7)  # LIP's labels: upper clothes, dress, coat
# Gains on linear RGB. Warm and cool are about what 4000 K and 10000 K look like to a camera set for daylight.
LIGHTS = {"warm": (1.0, 0.7, 0.42), "cool": (0.62, 0.74, 1.0), "dim": (0.3, 0.3, 0.3)}
HAS_HUE = 15  # the median chroma
PRINT = 25  # ΔE from the median colour


@dataclass(frozen=True, eq=False)
class Pair:
    photo: Array
    worn: Array
    cloth: Array
    background: Array
    facing: float = 1.0
    rough: bool = False

    @property
    def scene(self) -> Array:
        return ~grow(self.cloth, 3)

    @property
    def has_hue(self) -> bool:
        return bool(np.median(np.hypot(*self._colours()[:, 1:].T)) > HAS_HUE)

    @property
    def is_printed(self) -> bool:
        """Both pictures must agree, since the middle of a short top's photo is partly backdrop."""
        return _unusual(self._colours(), PRINT) > 0.1 and _unusual(_lab(self.worn)[self.cloth], PRINT) > 0.05

    @property
    def has_small_print(self) -> bool:
        return 0.02 < _unusual(self._colours(), PRINT) <= 0.1

    @property
    def is_plain(self) -> bool:
        return _unusual(self._colours(), PRINT / 2) < 0.02 and _unusual(_lab(self.worn)[self.cloth], PRINT) < 0.05

    def _colours(self) -> Array:
        """Of the photo's middle, which is cloth whatever the cut, so that no mask under test sorts the pairs."""
        height, width = self.photo.shape[:2]
        return _lab(self.photo[height // 4 : 3 * height // 4, width // 3 : 2 * width // 3]).reshape(-1, 3)


def viton_pairs(folder: Path) -> list[Pair]:
    """From a folder with image/, image-parse/ and cloth/. None is left out but for an empty mask."""
    pairs = []
    for path in sorted((folder / "image").glob("*_0.jpg")):
        product = path.name.replace("_0.", "_1.")
        labels = np.asarray(Image.open(folder / "image-parse" / f"{path.stem}.png"))
        photo = read_photo(folder / "cloth" / product)
        cloth = np.isin(labels, TOP)
        if cloth.any():
            pairs.append(Pair(photo, read_photo(path), cloth, labels == 0))
    return pairs


def relit(pair: Pair, light: str) -> Pair:
    gains = np.power(LIGHTS[light], 1 / 2.2)
    return replace(pair, worn=cv2.transform(pair.worn, np.diag(gains)))


def in_front_of(pair: Pair, wall: Array) -> Pair:
    """The studio's white is a kinder guide to the light than most scenes have."""
    return replace(pair, worn=np.where(pair.background[..., None], resize(wall, size_of(pair.worn)), pair.worn))


def roughly_masked(pair: Pair) -> Pair:
    """As an outline from the pose: it misses the rim, and takes in the neck, hair and arms that lie within."""
    outline = convex(pair.cloth)
    return replace(pair, cloth=erode(outline, 0.13 * np.sqrt(outline.sum())), rough=True)


def halved(pair: Pair) -> Pair:
    size = pair.worn.shape[1] // 2, pair.worn.shape[0] // 2
    return replace(pair, worn=resize(pair.worn, size), cloth=resize(pair.cloth.astype(np.uint8) * 255, size) > 127)


def wearing(pair: Pair, other: Pair) -> Pair:
    return replace(other, photo=pair.photo)


def hue_turned(pair: Pair, degrees: float) -> Pair:
    hsv = cv2.cvtColor(pair.worn.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + degrees) % 360
    return _painted(pair, cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))


def made_plain(pair: Pair, plain: Pair) -> Pair:
    """A real plain garment, with its folds, dyed in the median colour of the printed one."""
    lab = _lab(plain.worn)
    lab += np.median(_lab(pair.worn)[pair.cloth], axis=0) - np.median(lab[plain.cloth], axis=0)
    return wearing(pair, _painted(plain, cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)))


def smoothed(pair: Pair) -> Pair:
    """With the print blurred away, where no plain garment is at hand."""
    side = round(np.sqrt(pair.cloth.sum()))
    weighted = np.dstack([pair.worn / 255 * pair.cloth[..., None], pair.cloth]).astype(np.float32)
    blurred = cv2.blur(weighted, (side, side))
    return _painted(pair, blurred[..., :3] / np.maximum(blurred[..., 3:], 1e-3))


def _painted(pair: Pair, levels: Array) -> Pair:
    paint = (255 * levels.clip(0, 1)).round().astype(np.uint8)
    return replace(pair, worn=np.where(pair.cloth[..., None], paint, pair.worn))


def _unusual(colours: Array, apart: float) -> float:
    return float((np.linalg.norm(colours - np.median(colours, axis=0), axis=1) > apart).mean())


def _lab(picture: Array) -> Array:
    return cv2.cvtColor(picture.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
